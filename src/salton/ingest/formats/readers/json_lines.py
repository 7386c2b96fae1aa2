"""JSON Lines: one object a line."""

import json
from collections.abc import Iterator

import msgspec
import numpy as np

from salton.indexing.sources import TOO_DEEP, Document
from salton.ingest.formats.files import InputFile, Part
from salton.ingest.formats.json_nesting import has_too_many_values
from salton.ingest.formats.tables import typed

_DECODER = msgspec.json.Decoder(dict)


def survey(file: InputFile) -> None:
    file.survey = typed.survey(file, _parts(file))


def read(file: InputFile) -> Iterator[Part]:
    typed.advise(file, file.survey)
    return _parts(file)


def _parts(file: InputFile) -> Iterator[Part]:
    first = 1
    for block in file.blocks(has_too_many_values):
        count = int(np.count_nonzero(np.frombuffer(block, np.uint8)[:-1] == ord("\n"))) + 1
        try:
            documents = _DECODER.decode_lines(block)
        except (ValueError, RecursionError):
            documents = []
        if len(documents) == count:
            yield Part(documents, range(first, first + count), len(block))
        else:
            yield _line_by_line(file, block, first)
        first += count


def _line_by_line(file: InputFile, block: bytes, first: int) -> Part:
    documents, places = [], []
    for number, line in enumerate(block.split(b"\n"), first):
        if line.strip():
            try:
                documents.append(_decode(line))
                places.append(number)
            except UnicodeError:
                file.reject(file.undecodable, number)
            except ValueError as error:
                file.reject(str(error), number)
    return Part(documents, places, len(block))


def _decode(line: bytes) -> Document:
    """The standard library also takes the NaN that it writes, and says where a fault is."""
    try:
        document = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON at character {error.pos + 1}: {error.msg}") from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    if not isinstance(document, dict):
        raise ValueError('each line must be a JSON object, such as {"text": "..."}')
    return document
