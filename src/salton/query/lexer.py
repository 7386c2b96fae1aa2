"""Query text to tokens: parentheses, and the terms and operators between them and spaces."""

import re
from itertools import product

QUOTES = '"“”„‟«»＂'
END = ""
AND, OR, NOT = "AND", "OR", "NOT"

# Word processors mix the kinds of quote, so any kind closes a phrase. An exact value may hold
# curly quotes, so there only a straight quote closes a straight one.
_EXACT = r'(?<==)"(?>(?:[^"\\]+|\\.?|"")*)'
_PHRASE = rf'(?!(?<==)")[{QUOTES}](?>(?:[^{QUOTES}\\]+|\\.?|"")*)'
QUOTED = rf'(?:{_EXACT}"|{_PHRASE}[{QUOTES}])'

# An unclosed quote takes the rest of the text, so that nothing is read twice.
_TOKEN = re.compile(
    rf"\w++(?![^\s()])|\(|\)\*?|(?:[^\s(){QUOTES}]++|{QUOTED}|[{QUOTES}].*+)+", re.DOTALL
)
_ESCAPE = re.compile(rf'\\([\\{QUOTES}])|"(")')

OPERATORS = {
    "".join(letters): operator
    for operator in (AND, OR, NOT)
    for letters in product(*zip(operator, operator.lower(), strict=True))
}

split_tokens = _TOKEN.findall


def token_at(text: str, position: int) -> str:
    found = _TOKEN.match(text, position)
    return found[0] if found else END


def unquote(text: str) -> str:
    """The text between the quotes, without its escapes. Bare text is returned as it is."""
    if text[0] not in QUOTES:
        return text
    inside = text[1:-1]
    return _ESCAPE.sub(r"\1\2", inside) if "\\" in inside or '"' in inside else inside
