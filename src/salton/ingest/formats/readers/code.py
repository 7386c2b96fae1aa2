"""Source code and logs, as text. Passages are cut between lines."""

import re
from collections.abc import Iterator

from salton.errors import InputError
from salton.ingest.documents import PAGE_BREAK, document, printable
from salton.ingest.formats.files import InputFile, Part
from salton.ingest.formats.prose.outline import Outline

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_SECRET_WORD = (
    r"(?:secret|passw(?:or)?d|passphrase|pwd|token|credential|(?:api|access|private)_?key)"
)
_SECRET_NAME = re.compile(r"(?i)secret|credential|password|wp-config|local_?settings")
_SECRET = re.compile(
    r"PRIVATE KEY(?: BLOCK)?-----"
    r"|\b(?:A[KS]IA[A-Z0-9]{16}|gh[opsur]_\w{30}|github_pat_\w{20}|glpat-[\w-]{20}"
    r"|xox[a-z]-[\w-]{10}|[sr]k_live_\w{10}|sk-[\w-]{20}|hf_[A-Za-z]{30}|AIza[\w-]{35}"
    r"|eyJ[\w-]{10,500}\.eyJ)"
    r"|://[^\s/:@]{0,100}:[^\s/@${<]{3,100}@"
    r"|\b(?:Bearer|Basic) (?=[\w.+/-]{0,40}\d)[\w.+/=-]{12}"
)
# A quoted value in code, and a bare one in a shell script, a URL or a log.
_ASSIGNED = re.compile(
    rf"{_SECRET_WORD}(?:_?key)?(?:"
    r"""["'\]]{0,2}(?: ?: ?\w{1,10})? {0,20}(?:[:=]|:=|=>|(?<=["']),) ?"""
    r"""b?(["'])(?![${<%])[^\s"']{4,}\1"""
    r"|(?:=|: )(?=[^\s&]{0,40}\d)[\w+/!@#-]{6,}+(?![(.\[]))"
)
_MINIFIED = re.compile(r"[.-]min\.\w+$")


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text)


def why_unfit(file: InputFile) -> str | None:
    """Why a file that was only found in a folder should stay out of the index, if it should."""
    if _MINIFIED.search(file.label):
        return "it is minified"
    if _SECRET_NAME.search(file.plain_name.name):
        return "its name suggests that it holds secrets"
    try:
        text = without_colours(file.decoded())
    except InputError as error:
        return error.reason
    if "\0" in text:
        return "it is not text"
    for pattern, searched in (_SECRET, text), (_ASSIGNED, text.lower()):
        if found := pattern.search(searched):
            line = searched.count("\n", 0, found.start()) + 1
            return f"line {line} seems to hold a password or key"
    return None


def read(file: InputFile) -> Iterator[Part]:
    text = without_colours(file.decoded()).replace(PAGE_BREAK, "\n")
    if "\0" in text:
        raise file.error("it is not text")
    title = None if file.is_stream else printable(file.plain_name)
    return document(file, text, title, outline=Outline(blocks=[(0, len(text))]))
