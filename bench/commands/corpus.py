"""Make the speed corpus from Debian's documentation packages.

The other commands do this themselves when it is missing.
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from bench.corpora import speed
from bench.files import cached, read_lines


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("out", type=Path, nargs="?", help="default: .cache/speed.jsonl")
    parser.add_argument("--packages", nargs="+", default=(), help="other packages; needs OUT")


def run(options: Namespace) -> None:
    if options.packages and not options.out:
        raise SystemExit("name a file for a corpus of other packages")
    path = cached(options.out or speed.PATH, partial(speed.write_corpus, packages=options.packages))
    passages = sum(1 for _ in read_lines(path))
    print(f"{path}: {passages:,} passages, {path.stat().st_size / 1e6:.0f} MB")
