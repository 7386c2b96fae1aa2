"""A digest of all that turns stored documents into a segment, as it is installed here.

A commit records it. An index with another one is indexed again before it is searched.
"""

import os
import sys
import unicodedata
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import Stemmer
from xxhash import xxh3_64_hexdigest

from salton.schema.analysis import probes
from salton.schema.analysis.analyzer import NO_LANGUAGE, Analyzer
from salton.schema.analysis.folding import fold
from salton.schema.analysis.pieces import pieces_of
from salton.schema.analysis.words import split_words
from salton.schema.fields import decode_schema
from salton.storage.manifest import AnyManifest, Manifest
from salton.storage.private import private_folder

# Raise this whenever the same documents would give another segment: a new layout, a new kind of
# term, or a rule of analysis that the probes do not show.
REVISION = 4

_CLASSES = (r"\p{L}", r"\p{M}", r"\p{N}", r"\p{Cn}", r"\p{Latin}", r"\p{scx=Han}")
_FOUR_PLANES = 0x40000  # Unicode's other planes hold no letters.


def _digest(*parts: object) -> str:
    return xxh3_64_hexdigest(ascii(parts).encode())


def _installed_files() -> list[object]:
    """Changes when Python, PyStemmer, regex or Salton's analysis is replaced."""
    regex = find_spec("regex")
    stamps: list[object] = [sys.version]
    with suppress(OSError):  # An application frozen into one file has only its executable.
        for path in (sys.executable, Stemmer.__file__, regex and regex.origin, *_sources()):
            status = os.stat(path or "")  # noqa: PTH116
            stamps.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return stamps


def _sources() -> list[str]:
    return sorted(map(str, Path(probes.__file__).parent.glob("*.py")))


# Taken on import, as a running program keeps its code when the files are replaced.
_INSTALLED = _installed_files()


def _stemmer_release() -> str | None:
    """Probes cannot show a new exception for one word. `Stemmer.version` is often out of date."""
    from importlib.metadata import PackageNotFoundError, version

    with suppress(PackageNotFoundError):
        return version("PyStemmer")
    return None


@cache
def _regex_tables() -> str:
    """The regex library has Unicode tables of its own, and does not give their version."""
    import regex

    characters = "".join(map(chr, range(_FOUR_PLANES)))
    runs = ([run.span() for run in regex.finditer(f"{each}+", characters)] for each in _CLASSES)
    return _digest(*runs)


def _behaviour(language: str) -> str:
    text, analyzer = probes.ANALYSED, Analyzer(language, ["a", "who"])
    return _digest(
        language != NO_LANGUAGE and _stemmer_release(),
        _regex_tables(),
        fold(text),
        split_words(text),
        list(map(analyzer.terms, pieces_of(text))),
        analyzer.stems(split_words(text, written=True)),
    )


def _remembered_behaviour(language: str, key: str) -> str:
    """Working it out takes longer than a search from the command line, so it is kept in a file."""
    with suppress(OSError):
        if len(known := (private_folder() / key).read_bytes()) == len(key):
            return known.decode("latin-1")
    behaviour = _behaviour(language)
    with suppress(OSError):
        (private_folder() / key).write_text(behaviour)
    return behaviour


@cache
def fingerprint(language: str) -> str:
    """Raises InputError if this installation has no stemmer for the language."""
    Analyzer(language, ())
    words = probes.STEMMED.split()
    stems = language != NO_LANGUAGE and Stemmer.Stemmer(language, 0).stemWords(words)
    quick = REVISION, language, stems, unicodedata.unidata_version
    return _digest(quick, _remembered_behaviour(language, _digest(quick, _INSTALLED)))


def is_current(manifest: AnyManifest) -> bool:
    """Whether this installation would have written the commit as it is."""
    if not isinstance(manifest, Manifest):
        return False
    return manifest.fingerprint == fingerprint(decode_schema(manifest.schema).language)
