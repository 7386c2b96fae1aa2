"""JSON Lines."""

from collections.abc import Iterable
from typing import IO

from salton.formats.cells import as_json
from salton.sources import Document


def write(documents: Iterable[Document], stream: IO[bytes]) -> None:
    for document in documents:
        stream.write(f"{as_json(document)}\n".encode())
