"""A sharded build: survey the files, read them into spills, fill the shards, publish."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from salton import limits
from salton.distributed import pieces
from salton.distributed.agreement import agree
from salton.distributed.cluster import Cluster
from salton.distributed.filling import Filled, Functions, fill
from salton.distributed.layout import ShardManifest, publish, shard_path
from salton.distributed.recording import first_ledger
from salton.errors import InputError
from salton.indexing.sources import Progress
from salton.ingest.finding import Paths, as_paths, distinct_files
from salton.ingest.formats.files import InputFile, Run
from salton.ingest.ledger import Ledger
from salton.ingest.options import ReadOptions
from salton.ingest.repeats import notes_on_repeats
from salton.ingest.syncing import Report
from salton.ingest.withdrawals import note_on_deleted
from salton.schema.embedding.record import FUNCTIONS
from salton.schema.fields import Schema
from salton.schema.kinds import Kind
from salton.storage.files import storage_errors
from salton.storage.folder import EMBEDDING_JOURNAL, SHARD_LIST, Folder
from salton.storage.lock import writer_lock
from salton.storage.writing import creating

Result = TypeVar("Result")

_SCRATCH = ".building-"
# More pieces than threads even out the load, and leave less to do again when a worker dies.
_PIECES_PER_THREAD = 4
_COST_OF_A_FILE = 4096


def _listed(paths: list[Path], options: ReadOptions) -> dict[InputFile, bool]:
    for path in paths:
        if str(path) == "-" or (path.exists() and not path.is_file() and not path.is_dir()):
            raise InputError("workers cannot read a pipe; save it as a file first", path)
    return distinct_files(paths, Run(options))


def _split(listed: dict[InputFile, bool], most: int) -> list[dict[InputFile, bool]]:
    """Runs of files, of about equal size."""
    with storage_errors(Path()):
        sizes = [file.path.stat().st_size + _COST_OF_A_FILE for file in listed]
    runs: dict[int, dict[InputFile, bool]] = defaultdict(dict)
    before, total = 0, sum(sizes)
    for file, size in zip(listed, sizes, strict=True):
        runs[before * most // total][file] = listed[file]
        before += size
    return list(runs.values())


def _remove(scratch: Path) -> None:
    with suppress(OSError):  # Under another name, jobs that still run can add nothing to it.
        scratch = scratch.rename(scratch.with_name(f"{_SCRATCH}{uuid4().hex}"))
    shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _claimed(path: Path, layout: ShardManifest) -> Iterator[Path]:
    """A scratch folder inside a new or empty one. A failure takes back all that was made."""
    folder, scratch = Folder(path), path / f"{_SCRATCH}{layout.build}"
    if abandoned := list(path.glob(f"{_SCRATCH}*")):
        with writer_lock(path, 0):
            for each in abandoned:
                _remove(each)
    new_folders = [each for each in (path, *path.parents) if not each.exists()]
    with creating(folder, timeout=0) as turn:
        try:
            with storage_errors(scratch):
                scratch.mkdir()
            yield scratch
        except BaseException:
            _remove(scratch)
            with suppress(OSError):
                (path / SHARD_LIST).unlink(missing_ok=True)
                for number in range(layout.shards):
                    shutil.rmtree(shard_path(path, number), ignore_errors=True)
                turn.discard()
                for each in new_folders:
                    each.rmdir()
            raise
        _remove(scratch)


def _agreed(
    surveys: list[pieces.Survey], options: ReadOptions, shards: int, scratch: Path
) -> pieces.Agreed:
    kinds: dict[str, set[Kind]] = {}
    for survey in surveys:
        for name, seen in survey.kinds.items():
            kinds.setdefault(name, set()).update(seen)
    several = sum(len(survey.files) for survey in surveys) > 1
    as_text = several and not all(survey.has_only_integer_ids for survey in surveys)
    return pieces.Agreed(options, kinds, str if as_text else None, shards, scratch)


def _report(reports: list[Report], filled: list[Filled]) -> Report:
    added, replaced = map(sum, zip(*(shard.added for shard in filled), strict=True))
    total = Report(added, replaced, sum(shard.removed for shard in filled))
    for each in reports:
        total.skipped += each.skipped
        total.notes += each.notes
        total.unknown += each.unknown
    total.skipped += [error for shard in filled for error in shard.skipped]
    identical = sum(shard.identical for shard in filled)
    total.notes += notes_on_repeats(identical, sum(shard.versions for shard in filled))
    if total.removed:
        total.notes.append(note_on_deleted(total.removed))
    total.skipped = list({str(error): error for error in total.skipped}.values())
    total.notes = list(dict.fromkeys(total.notes))
    return total


def build(
    path: Path,
    sources: Paths,
    shards: int | None,
    cluster: Cluster,
    start: Schema,
    options: ReadOptions,
    memory: int,
    progress: Progress | None,
) -> Report:
    def run(stage: str, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        tell = progress or (lambda stage, done, total: None)
        tell(stage, 0, len(jobs))
        return cluster.run(jobs, lambda done: tell(stage, done, len(jobs)))

    if shards is not None and (type(shards) is not int or not 1 <= shards <= limits.SHARDS):
        raise InputError(f"shards is a whole number from 1 to {limits.SHARDS:,}, not {shards!r}")
    named = as_paths(sources)
    listed, threads = _listed(named, options), cluster.threads()
    layout = ShardManifest(uuid4().hex, shards or min(threads, limits.SHARDS))
    path = path.resolve()
    with _claimed(path, layout) as scratch:
        runs = _split(listed, _PIECES_PER_THREAD * threads)
        surveys = run("surveying", [partial(pieces.survey, each, options, start) for each in runs])
        agreed = _agreed(surveys, options, layout.shards, scratch)
        first_values: dict[str, str] = {}

        def read(wanted: dict[int, Schema]) -> list[pieces.Reading]:
            common = agreed, dict(first_values)
            jobs = [partial(pieces.read, surveys[at].files, wanted[at], *common) for at in wanted]
            found = run("reading", jobs)
            for each in found:
                first_values.update(each.first_values | first_values)
            return found

        schema, readings = agree(start, len(surveys), read)
        entries = {key: entry for each in surveys for key, entry in each.entries.items()}
        for key in entries.keys() & {key for each in readings for key in each.with_skips}:
            entries[key].digest = ""  # It is tried again next time.
        known = first_ledger(path, named, options, entries)
        jobs, revision = [], start.embedding and start.embedding.revision
        functions = Functions({key: own for key, own in FUNCTIONS.items() if key == revision})
        for number in range(layout.shards):
            spills = [each.spills[number] for each in readings if number in each.spills]
            own = layout.label(number), Ledger() if number else known
            jobs.append(partial(fill, spills, schema, *own, agreed, memory, functions, number))
        filled = run("building shards", jobs)
        publish(path, layout, [shard.path for shard in filled], scratch)
    with suppress(OSError):
        for journal in path.glob(f"{EMBEDDING_JOURNAL}*"):
            journal.unlink()
    return _report([each.report for each in surveys] + [each.report for each in readings], filled)
