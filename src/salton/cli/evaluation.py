"""`salton run` and `eval`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import salton
from salton.cli import options, shards
from salton.cli.app import app

if TYPE_CHECKING:
    from salton.evaluation import TestCollection

_topics = click.argument("topics")
_collection = options.together(
    click.option(
        "--fields",
        type=options.comma_list,
        metavar="NAME,...",
        help="The parts of a topic to search for, as in title,description.  [default: its title]",
    ),
    click.option("--split", metavar="NAME", help="Of a BEIR folder.  [default: test]"),
    click.option("--encoding", metavar="NAME", help="The code page of files that are not Unicode."),
    click.option(
        "--build",
        is_flag=True,
        help="If INDEX is missing or empty, fill it with the folder's or data set's documents.",
    ),
)
_searching = options.together(
    click.option(
        "-k",
        "--k",
        type=click.IntRange(min=1),
        default=1000,
        show_default=True,
        metavar="N",
        help="How many hits a topic gets.",
    ),
    options.option("feedback"),
    options.option("thesaurus"),
    click.option(
        "--skip-own-id", is_flag=True, help="Leave out a hit with its topic's id, as BEIR does."
    ),
)


def _opened(
    path: Path, topics: str, qrels: Path | None, settings: dict[str, Any]
) -> tuple["salton.Index", "TestCollection"]:
    """Takes the options of `_collection` out of `settings`."""
    from salton.cli.output.progress import progress_bar
    from salton.evaluation import open_collection

    own = {name: settings.pop(name) for name in ("fields", "split", "encoding")}
    collection = open_collection(topics, qrels, **own)
    documents = collection.documents() if settings.pop("build") else None
    is_new = documents is not None and not shards.has_shards(path)
    index = salton.Index.open(path, create=True) if is_new else shards.opened(path)
    if documents is not None and not len(index):
        with progress_bar() as progress:
            index.add(documents, progress)
    return index, collection


@app.command()
@options.index
@_topics
@click.option("-o", "--output", type=options.PATH, metavar="FILE", help="Write the run here.")
@options.option("model")
@_searching
@click.option("--tag", default="salton", show_default=True, help="The run's name: its last column.")
@_collection
def run(path: Path, topics: str, output: Path | None, **settings: Any) -> None:
    """Search for every topic, and write a TREC run.

    TOPICS is a TSV, CSV, JSON Lines or TREC file, a BEIR folder, or an id of ir_datasets. Tied
    scores are lowered by a hair, so that trec_eval keeps their order.
    """
    from salton.cli.output.terminal import counted, tell
    from salton.evaluation import write_run

    index, collection = _opened(path, topics, None, settings)
    with index:
        target = output if output and str(output) != "-" else sys.stdout
        if unanswered := write_run(index, collection, target, **settings):
            some = ", ".join(unanswered[:5]) + ", ..." * (len(unanswered) > 5)
            tell(f"warning: no hits for {counted(len(unanswered), 'topic')}: {some}")


@app.command("eval")
@options.index
@_topics
@click.argument("qrels", type=options.PATH, required=False)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME[:KEY=VALUE,...]",
    help="A model to score. Repeatable; the first is the baseline.  "
    "[default: bm25; with embeddings also semantic and hybrid]",
)
@click.option(
    "--run", "runs", multiple=True, metavar="FILE", help="A TREC run to score too. Repeatable."
)
@click.option("--runs-only", is_flag=True, help="Score no model; the first run is the baseline.")
@click.option(
    "--measure",
    "measures",
    multiple=True,
    metavar="NAME",
    help="As ir-measures names it. Repeatable.  [default: AP, nDCG@10, P@10, RR, R@100]",
)
@click.option(
    "--plot", type=options.PATH, metavar="FILE", help="Draw precision and recall: png, svg or pdf."
)
@click.option("--per-topic", is_flag=True, help="Give each topic's values, not their means.")
@_searching
@_collection
@options.output_format("text", "markdown", "csv", "jsonl")
def evaluate(
    path: Path,
    topics: str,
    qrels: Path | None,
    models: tuple[str, ...],
    runs: tuple[str, ...],
    runs_only: bool,
    measures: tuple[str, ...],
    plot: Path | None,
    per_topic: bool,
    form: str,
    **settings: Any,
) -> None:
    """Compare ranking models on judged topics, with a significance test.

    TOPICS is as for run. QRELS has TREC's or BEIR's form; a folder or a data set brings its own.
    """
    from salton import evaluation
    from salton.cli.output.measures import write_evaluation
    from salton.cli.output.progress import spinner
    from salton.evaluation.measures import USUAL
    from salton.storage.pictures import Picture

    if runs_only and (models or not runs):
        raise click.UsageError("--runs-only goes with --run, and without --model")
    if plot:
        Picture(plot)  # A bad name fails before the work.
    others = {name: evaluation.read_run(name, settings["encoding"]) for name in runs}
    index, collection = _opened(path, topics, qrels, settings)
    settings["models"] = () if runs_only else models or None
    settings |= {"runs": others, "measures": measures or USUAL}
    with index, spinner("evaluating"):
        found = evaluation.evaluate(index, collection, **settings)
    write_evaluation(found, form, per_topic)
    if plot:
        found.plot(plot)
