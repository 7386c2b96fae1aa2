"""Remember each cell's fastest peer, so that a quick run can time that one alone."""

import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from bench import options
from bench.comparison import Row
from bench.corpus import Corpus
from bench.engines import Engine, Way
from bench.workload import Cell


def _path(corpus: Corpus) -> Path:
    return corpus.peers_folder / "fastest.json"


def _known(corpus: Corpus) -> dict[str, list[str]]:
    """For each cell, the names of the peer and of its way."""
    return json.loads(_path(corpus).read_text()) if _path(corpus).exists() else {}


def remember(corpus: Corpus, rows: list[Row]) -> None:
    peers = ((row, row.fastest_peer()) for row in rows)
    found = {row.cell.name: [peer, row.timings[peer].way.name] for row, peer in peers if peer}
    _path(corpus).write_text(json.dumps(_known(corpus) | found))


def engines(corpus: Corpus, cells: list[Cell]) -> dict[str, Engine]:
    """Peers that answer only the cells in which they were fastest, and only in that way."""
    known = _known(corpus)
    if missing := [cell.name for cell in cells if cell.name not in known]:
        raise SystemExit(f"run once with all the peers to find the fastest in {', '.join(missing)}")
    prepared: Callable[[str], Engine] = cache(partial(options.peer, corpus=corpus))

    def ways(peer: str, cell: Cell) -> list[Way]:
        fastest, name = known[cell.name]
        return [way for way in prepared(peer)(cell) if way.name == name] if peer == fastest else []

    return {known[cell.name][0]: partial(ways, known[cell.name][0]) for cell in cells}
