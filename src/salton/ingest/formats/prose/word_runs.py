"""The text of a Word paragraph, and what its styles say about it."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from salton.ingest.formats.markup import local_name
from salton.ingest.formats.prose.raised import DOWN, UP, with_superscripts

_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# The font Symbol has its own encoding, which Word also writes from U+F000 on.
_SYMBOL = dict(
    enumerate(
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾"
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
        0x20,
    )
) | dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓", 0xA0))
_SYMBOL |= {0xE5: "∑", 0xF2: "∫"}
_SYMBOL |= {0xF000 + code: character for code, character in _SYMBOL.items()}
_HEADING = re.compile(r"(?i)heading ?([1-9])")
_CODE = re.compile(r"(?i)\bcode\b|sourcecode|preformatted|verbatim")
_DEEPEST_STYLE = 20
TITLE_LEVEL = 1  # The levels of headings come after it.


def setting(element: Any, path: str, attribute: str = "val") -> str:
    """An attribute, in any namespace, of the element at a path such as "pPr/pStyle"."""
    found = element.find("{*}" + path.replace("/", "/{*}")) if path else element
    pairs = () if found is None else found.items()
    return next((value for name, value in pairs if name.rpartition("}")[2] == attribute), "")


class _Style(NamedTuple):
    name: str  # In English for built-in styles, though their ids are translated.
    parent: str = ""
    outline_level: str = ""
    alignment: str = ""


class Styles:
    def __init__(self, elements: Iterable[Any]) -> None:
        paths = "name", "basedOn", "pPr/outlineLvl", "rPr/vertAlign"
        self._styles = {
            setting(each, "", "styleId"): _Style(*(setting(each, path) for path in paths))
            for each in elements
        }

    def _lineage(self, id: str) -> list[_Style]:
        styles: list[_Style] = []
        while id and len(styles) < _DEEPEST_STYLE:
            styles.append(self._styles.get(id) or _Style(id))
            id = styles[-1].parent
        return styles

    def level(self, paragraph: Any) -> int:
        """0 for a paragraph that is no heading."""
        own = _Style("", outline_level=setting(paragraph, "pPr/outlineLvl"))
        styles = self._lineage(setting(paragraph, "pPr/pStyle"))
        if styles and styles[0].name.lower() == "title":
            return TITLE_LEVEL
        for style in own, *styles:
            if named := _HEADING.fullmatch(style.name):
                return TITLE_LEVEL + int(named[1])
            if style.outline_level:
                is_heading = style.outline_level in set("012345678")
                return TITLE_LEVEL + int(style.outline_level) + 1 if is_heading else 0
        return 0

    def is_code(self, paragraph: Any) -> bool:
        styles = self._lineage(setting(paragraph, "pPr/pStyle"))
        return any(_CODE.search(style.name) for style in styles)

    def _run_text(self, run: Any) -> str:
        pieces, look = [], None
        for piece in run:
            if (name := local_name(piece)) == "rPr":
                look = piece
            elif name == "t":
                is_symbol = look is not None and setting(look, "rFonts", "ascii") == "Symbol"
                pieces.append((piece.text or "").translate(_SYMBOL) if is_symbol else piece.text)
            else:
                pieces.append(_symbol(piece) if name == "sym" else _MARKS.get(name))
        text = "".join(filter(None, pieces))
        if look is None or not text:
            return text
        inherited = (style.alignment for style in self._lineage(setting(look, "rStyle")))
        alignment = setting(look, "vertAlign") or next(filter(None, inherited), "")
        return UP + text + DOWN if alignment == "superscript" else text

    def text(self, paragraph: Any) -> str:
        # A text box is written twice, for old and new readers, and so is text that was moved.
        if next(paragraph.iterancestors("{*}Fallback"), None) is not None:
            return ""
        runs = (
            run
            for run in paragraph.iter("{*}r")
            if next(run.iterancestors("{*}del", "{*}moveFrom", "{*}rt"), None) is None
        )
        return with_superscripts("".join(map(self._run_text, runs)))


def _symbol(element: Any) -> str:
    """Pictures from fonts such as Wingdings only part words."""
    code = setting(element, "", "char")
    if not re.fullmatch("[0-9A-Ca-c][0-9A-Fa-f]{0,3}|[Ff]0[0-9A-Fa-f]{2}", code):
        return " "
    number, font = int(code, 16), setting(element, "", "font")
    if font == "Symbol" and number in _SYMBOL:
        return _SYMBOL[number]
    return chr(number) if 0x20 <= number < 0xF000 and "dings" not in font else " "
