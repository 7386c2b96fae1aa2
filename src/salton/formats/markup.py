"""XML, read one record at a time. No entity or DTD is loaded, from a file or the network."""

from collections.abc import Iterator
from typing import Any

from salton.extras import require
from salton.formats.files import InputFile

_SAFELY = {
    "resolve_entities": False,
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
}


def local_name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def text_of(element: Any) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def elements(
    file: InputFile, *names: str, stream: Any = None, nested: bool = False
) -> Iterator[Any]:
    """The elements with these names, as each one ends. It is emptied when the next is asked for.

    One inside another is left to that one, unless `nested`.
    """
    etree = require("lxml.etree", "formats")
    tags = [f"{{*}}{name}" for name in names]
    with file.binary() as own:
        try:
            for _, element in etree.iterparse(stream or own, tag=tags, remove_pis=True, **_SAFELY):
                if nested or next(element.iterancestors(*tags), None) is None:
                    yield element
                    element.clear(keep_tail=True)
                    if (before := element.getprevious()) is not None and before.tag == element.tag:
                        element.getparent().remove(before)
        except etree.XMLSyntaxError as error:
            raise file.error(f"not valid XML: {error.msg}", error.lineno or None) from None
