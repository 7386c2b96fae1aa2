"""Index the standard library's docstrings, and put ranked and Boolean queries to them.

The modules are parsed, not imported. Usage: python examples/demo.py [INDEX [SOURCE_FOLDER]]
"""

import ast
import shlex
import sys
import sysconfig
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import click

import salton
import salton.cli

NOT_LIBRARY = {"site-packages", "dist-packages", "test", "tests", "idle_test", "turtledemo"}
KINDS = {ast.ClassDef: "class", ast.FunctionDef: "function", ast.AsyncFunctionDef: "function"}
FIELDS = {
    "name": salton.Field("text", weight=2),
    "package": salton.Field("descriptor", default=False),
    "kind": salton.Field("descriptor", default=False),
}
TOUR = {
    "Free text is stemmed and ranked.": "search 'how do I delete a directory tree?' -k 3",
    "A filter narrows the hits before the cut.": (
        "search 'waiting with a timeout' --where 'package:asyncio AND kind:function' -k 3"
    ),
    "Boolean queries are strict, and facets count all their hits.": (
        "match '\"regular expression*\" AND NOT pattern' -k 3 --facet package"
    ),
    "Wildcards and groups work on both sides of NEAR.": (
        "match '(compress* OR decompress*) NEAR/3 (file OR stream)' -k 3"
    ),
    "Counts are exact.": "count '(thread AND lock) OR NOT return*'",
    "Spelling comes from the index's own words.": "search 'temporery dirctory'",
}


def definitions(node: ast.AST, name: str, kind: str) -> Iterator[dict[str, str]]:
    if text := ast.get_docstring(node):
        package, own_name = name.partition(".")[0], name.rpartition(".")[2]
        yield {"id": name, "name": own_name, "text": text, "package": package, "kind": kind}
    for child in node.body:
        if type(child) in KINDS:
            yield from definitions(child, f"{name}.{child.name}", KINDS[type(child)])


def docstrings(library: Path) -> Iterator[dict[str, str]]:
    for folder in (library, *(child for child in library.iterdir() if child.is_dir())):
        if folder.name not in NOT_LIBRARY:
            for path in sorted(folder.glob("*.py" if folder == library else "**/*.py")):
                yield from module_docstrings(path, path.relative_to(library).with_suffix("").parts)


def module_docstrings(path: Path, parts: tuple[str, ...]) -> Iterator[dict[str, str]]:
    if NOT_LIBRARY.isdisjoint(parts):
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(path.read_bytes())
        except SyntaxError:
            return
        yield from definitions(module, ".".join(parts).removesuffix(".__init__"), "module")


def main(path: str = ".cache/stdlib.salton", library: str = sysconfig.get_path("stdlib")) -> int:
    print(f"Indexing the docstrings under {library} ...", flush=True)
    start = time.perf_counter()
    with salton.Index.open(path, create=True, fields=FIELDS) as index:
        index.add(docstrings(Path(library)))
        print(f"{len(index):,} documents in {time.perf_counter() - start:.1f} s.")
    for remark, line in TOUR.items():
        verb, *arguments = shlex.split(line)
        click.secho(f"\n# {remark}", dim=True)
        click.secho(f"$ salton {verb} {shlex.quote(path)}{line.removeprefix(verb)}", fg="green")
        if status := salton.cli.main([verb, path, *arguments]):
            return status
    print(f"\nTry your own: {Path(sys.executable).with_name('salton')} search {path} YOUR WORDS")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
