"""JSON Lines: one object a line."""

import json
from collections.abc import Iterator

import msgspec
import numpy as np

from salton.formats.files import Contents, InputFile
from salton.sources import TOO_DEEP, Batch, Document

# Decoding holds the GIL, so it goes a millisecond or two at a time.
_BLOCK_BYTES = 2**19
_DECODER = msgspec.json.Decoder(dict)


def read(file: InputFile) -> Contents:
    return Contents(_batches(file))


def _blocks(file: InputFile) -> Iterator[bytes]:
    """Whole lines in UTF-8, which most files are already."""
    if file.encoding() == "utf-8":
        with file.binary() as stream:
            while block := stream.read(_BLOCK_BYTES):
                yield block + stream.readline()
    else:
        with file.text() as text:
            while lines := text.read(_BLOCK_BYTES):
                yield (lines + text.readline()).encode()


def _batches(file: InputFile) -> Iterator[Batch]:
    first = 1
    for block in _blocks(file):
        count = int(np.count_nonzero(np.frombuffer(block, np.uint8)[:-1] == ord("\n"))) + 1
        try:
            documents = _DECODER.decode_lines(block)
        except (ValueError, RecursionError):
            documents = []
        if len(documents) == count:
            yield Batch(documents, range(first, first + count), file.name)
        else:
            yield _line_by_line(file, block, first)
        first += count


def _line_by_line(file: InputFile, block: bytes, first: int) -> Batch:
    documents, places = [], []
    for number, line in enumerate(block.split(b"\n"), first):
        if line.strip():
            try:
                documents.append(_decode(line))
                places.append(number)
            except ValueError as error:
                file.reject(str(error), number)
    return Batch(documents, places, file.name)


def _decode(line: bytes) -> Document:
    """The standard library also takes the NaN that it writes, and says where a fault is."""
    try:
        document = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON at character {error.pos + 1}: {error.msg}") from None
    except UnicodeError:
        raise ValueError("the text is not UTF-8: name its encoding with --encoding") from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    if not isinstance(document, dict):
        raise ValueError('each line must be a JSON object, such as {"text": "..."}')
    return document
