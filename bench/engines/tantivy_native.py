"""tantivy as its users set it up: its own English analyser, positions and stored text.

As a program, `INDEX FILE` builds an index from JSON Lines. It is timed as a whole process, so this
module imports nothing that it can do without.
"""

import json
import sys
from pathlib import Path

import tantivy

THREADS = 2
HEAP = 1_000_000_000


def build_command(folder: Path, source: Path) -> list[object]:
    return [sys.executable, "-m", __name__, folder, source]


def open_index(folder: Path) -> tantivy.Searcher:
    return tantivy.Index.open(str(folder)).searcher()


def searched_fields(document: dict[str, object]) -> list[str]:
    return [name for name, value in document.items() if name != "id" and isinstance(value, str)]


def build(folder: Path, source: Path) -> tantivy.Index:
    with source.open(encoding="utf-8") as lines:
        builder = tantivy.SchemaBuilder()
        first = json.loads(lines.readline())
        if isinstance(first.get("id"), int):
            builder.add_integer_field("id", stored=True, indexed=True)
        else:
            builder.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
        for name in searched_fields(first):
            builder.add_text_field(name, stored=True, tokenizer_name="en_stem")
        folder.mkdir(parents=True, exist_ok=True)
        index = tantivy.Index(builder.build(), str(folder))
        writer = index.writer(HEAP, THREADS)
        lines.seek(0)
        for line in lines:
            if not line.isspace():
                writer.add_json(line)
    writer.commit()
    writer.wait_merging_threads()
    return index


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:]))
