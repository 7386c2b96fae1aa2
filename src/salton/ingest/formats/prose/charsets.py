"""Bytes that name their own encoding, as web pages and mail do."""

import webencodings

from salton.ingest.formats.files import InputFile


def decoded(file: InputFile, content: bytes, label: str | None, unlabelled: str) -> str:
    """A label means what it does to a browser, so ISO-8859-1 is windows-1252."""
    known = webencodings.lookup(label or "")
    try:
        if known:
            return webencodings.decode(content, known, "strict")[0]
        return content.decode(unlabelled)
    except UnicodeError:
        reason = f"the text is not in its stated charset, {label}" if known else file.undecodable
        raise file.error(reason) from None
