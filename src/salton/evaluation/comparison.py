"""Models and other engines' runs, compared on one test collection."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from statistics import fmean
from typing import TYPE_CHECKING, Any

from salton.errors import InputError
from salton.evaluation.collections import Given, TestCollection, as_collection
from salton.evaluation.judgments import Qrels
from salton.evaluation.measures import RECALLS, USUAL, Evaluator
from salton.evaluation.runs import Run, answers, checked_run, read_run
from salton.evaluation.significance import holm, paired_p
from salton.evaluation.topics import Topics
from salton.models import Model, as_model
from salton.schema.fields import ID
from salton.segment.lexicon import MISSING
from salton.segment.lookup import find_ids, id_key
from salton.segment.reader import Snapshot
from salton.storage.pictures import Picture

if TYPE_CHECKING:
    from salton.api.index import Index

SIGNIFICANT = 0.05


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Each mapping goes by system, and then by measure. The first system is the baseline."""

    topics: list[str]
    per_topic: dict[str, dict[str, dict[str, float]]]
    # Mean interpolated precision at recall 0, 0.1, ... 1.
    curves: dict[str, list[float]]
    # What was left out or does not fit, for the user to see.
    notes: list[str]

    @property
    def means(self) -> dict[str, dict[str, float]]:
        """The mean over the topics, by system and then by measure."""
        return {
            system: {measure: fmean(values.values()) for measure, values in measures.items()}
            for system, measures in self.per_topic.items()
        }

    @property
    def p_values(self) -> dict[str, dict[str, float]]:
        """Paired t-tests against the baseline, with Holm's correction among the systems."""
        baseline, *others = self.per_topic
        found: dict[str, dict[str, float]] = {system: {} for system in others}
        for measure, values in self.per_topic[baseline].items() if len(self.topics) > 1 else ():
            own = {system: [*self.per_topic[system][measure].values()] for system in others}
            raw = {system: paired_p(own[system], [*values.values()]) for system in others}
            for system, p_value in holm(raw).items():
                found[system][measure] = p_value
        return found

    def plot(self, path: str | PathLike[str]) -> None:
        """Draw precision against recall, as .png, .svg or .pdf."""
        picture = Picture(path)
        axes = picture.figure.subplots()
        lines = [axes.plot(RECALLS, curve, marker=".")[0] for curve in self.curves.values()]
        axes.set(xlabel="recall", ylabel="interpolated precision", xlim=(0, 1), ylim=(0, 1.02))
        axes.set_title(f"Mean of {len(self.topics):,} topics")
        axes.grid(alpha=0.3)
        for text in axes.legend(lines, list(self.curves)).get_texts():
            text.set_parse_math(False)
        picture.save()

    def __repr__(self) -> str:
        means, p_values = self.means, self.p_values
        baseline = next(iter(means))
        rows = [["", *means[baseline]]]
        for system, own in means.items():
            tests = p_values.get(system, {})
            rows.append([system, *(_cell(mean, tests.get(name)) for name, mean in own.items())])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        lines += "", f"Means over {len(self.topics):,} topic{'s' * (len(self.topics) > 1)}."
        if any(p_values.values()):
            lines[-1] += (
                f" In brackets, p of a paired t-test against {baseline}, with Holm's correction;"
                f" * is p < {SIGNIFICANT}."
            )
        return "\n".join([*lines, *self.notes])


def _cell(mean: float, p_value: float | None) -> str:
    if p_value is None:
        return f"{mean:.4f}"
    shown = "<.001" if p_value < 0.001 else f"{p_value:.3f}"
    return f"{mean:.4f}{'*' if p_value < SIGNIFICANT else ' '} ({shown})"


def _some(ids: Iterable[str]) -> str:
    shown = [repr(id[:40]) for id in islice(ids, 4)]
    return ", ".join(shown[:3]) + ", ..." * (len(shown) > 3)


def _judged(topics: Topics, qrels: Qrels, notes: list[str]) -> Qrels:
    judged = {topic: qrels[topic] for topic in topics if topic in qrels}
    if not judged:
        raise InputError(
            f"no topic is judged: the topics have ids like {_some(topics)}, "
            f"and the qrels {_some(qrels)}"
        )
    for what, ids in ("Topics without judgments", topics), ("Judged topics without a text", qrels):
        if left := [id for id in ids if id not in judged]:
            notes.append(f"{what}, left out: {len(left):,} ({_some(left)}).")
    return judged


def _check_documents(snapshot: Snapshot, qrels: Qrels, notes: list[str]) -> None:
    """Ids that are spelled another way in the index would pass for a poor ranking."""
    wanted = list({id: None for grades in qrels.values() for id in grades if grades[id] > 0})
    field = snapshot.schema.fields.get(ID)
    keys = [id_key(field, id if field and field.kind == "text" else _integer(id)) for id in wanted]
    hits = find_ids(snapshot, keys)[:, 0].tolist() if keys else []
    missing = [id for id, hit in zip(wanted, hits, strict=True) if hit == MISSING]
    if wanted and len(missing) == len(wanted):
        raise InputError(f"the index has none of the relevant documents ({_some(missing)})")
    if missing:
        count = f"{len(missing):,} of {len(wanted):,}"
        notes.append(f"Relevant documents that the index lacks: {count} ({_some(missing)}).")


def _integer(id: str) -> int | None:
    is_plain = id.removeprefix("-").isdecimal() and len(id) < 300 and str(int(id)) == id
    return int(id) if is_plain else None


def _named(models: Any) -> dict[str, "str | Model"]:
    if isinstance(models, str | Model) or not isinstance(models, Iterable):
        raise InputError(f"models takes a list, such as [{models!r}]")
    named = dict(models) if isinstance(models, Mapping) else {str(each): each for each in models}
    for model in named.values():
        as_model(model)  # A misspelt one fails before the others have run.
    return named


def _other_runs(runs: Mapping[str, Any], judged: Qrels) -> dict[str, Run]:
    if not isinstance(runs, Mapping):
        raise InputError('runs takes runs by their names, as in {"other": "other.run"}')
    found = {}
    for name, run in runs.items():
        found[name] = read_run(run) if isinstance(run, (str, PathLike)) else checked_run(run)
        if judged.keys().isdisjoint(found[name]):
            raise InputError(f"the run {name!r} has no judged topic: it has {_some(found[name])}")
    return found


def evaluate(
    index: "Index",
    topics: Given | TestCollection,
    qrels: Given | None = None,
    *,
    models: "Iterable[str | Model] | Mapping[str, str | Model] | None" = None,
    runs: Mapping[str, Any] | None = None,
    measures: Iterable[str] = USUAL,
    k: int = 1000,
    feedback: int = 0,
    thesaurus: bool = True,
    skip_own_id: bool = False,
) -> Evaluation:
    """Compare `models`, and `runs` from elsewhere, on the best `k` hits of each judged topic.

    By default the model is bm25. An index with embeddings adds semantic and hybrid.
    """
    if models is None:
        models = ["bm25", "semantic", "hybrid"] if index._schema().embedding else ["bm25"]
    named, collection, notes = _named(models), as_collection(topics, qrels), list[str]()
    if collection.qrels is None:
        raise InputError("these topics come without judgments; give the qrels too")
    judged = _judged(collection.topics, collection.qrels, notes)
    evaluator, others = Evaluator(judged, measures), _other_runs(runs or {}, judged)
    if len({*named, *others}) < max(len(named) + len(others), 1):
        raise InputError("give some models or runs, each with a name of its own")
    searcher, texts = index._searcher(), {id: collection.topics[id] for id in judged}
    _check_documents(searcher.snapshot, judged, notes)
    per_topic, curves = {}, {}
    for name, model in named.items():
        found = answers(
            searcher, texts, k, skip_own_id, model=model, feedback=feedback, thesaurus=thesaurus
        )
        per_topic[name], curves[name] = evaluator.evaluate({topic: ids for topic, ids, _ in found})
    for name, run in others.items():
        cut = {
            topic: [id for id in ids if not (skip_own_id and id == topic)][:k]
            for topic, ids in run.items()
        }
        per_topic[name], curves[name] = evaluator.evaluate(cut)
    return Evaluation(list(judged), per_topic, curves, notes)
