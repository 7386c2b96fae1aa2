"""A query or a strategy of another database, to Salton's tree."""

from typing import NamedTuple

from salton.errors import QueryError
from salton.query.dialects.catalog import Catalog
from salton.query.dialects.lettered import is_lettered, lettered_searches
from salton.query.dialects.ovid import OvidParser
from salton.query.dialects.pasted import searches
from salton.query.dialects.pubmed import PubMedParser
from salton.query.strategy import StrategyLine, check_references
from salton.query.tree import Line, Query
from salton.query.walk import check_depth, levels

_PARSERS: dict[str, type[OvidParser | PubMedParser]] = {"ovid": OvidParser, "pubmed": PubMedParser}


class Translation(NamedTuple):
    """`notes` name what the tree does not reproduce."""

    query: Query
    notes: list[str]


def _read(
    text: str, dialect: str, catalog: Catalog, earlier: dict[int, Query] | None
) -> tuple[Query, Query]:
    try:
        parsed, query = _PARSERS[dialect](text, catalog, earlier).read()
        check_depth(query)
    except QueryError as error:
        raise QueryError(error.reason, text, min(error.position or 0, len(text))) from None
    return parsed, query


def translate(text: str, dialect: str, catalog: Catalog) -> Translation:
    if not isinstance(text, str):
        raise QueryError(f"with a dialect, the query is a string, not {type(text).__name__}")
    _, query = _read(text, dialect, catalog, None)
    for node in (node for level in levels(query) for node in level):
        if type(node) is Line:
            reason = f"only a strategy has a line {node.number}; quote a number to search for it"
            raise QueryError(reason, text, node.position)
    return Translation(query, catalog.take_notes())


def translate_strategy(lines: list[str], dialect: str, catalog: Catalog) -> list[StrategyLine]:
    if is_lettered(lines):
        found = lettered_searches(lines)
    else:
        # A search of PubMed is often printed in blocks. One of Ovid counts on its place.
        found = searches(lines, joins_unnumbered=dialect == "pubmed")
    numbers = {search.number for search in found}
    parsed: dict[int, Query] = {}
    strategy = []
    for number, text, notes in found:
        try:
            line, query = _read(text, dialect, catalog, parsed)
            check_references(query, text, parsed, numbers)
        except QueryError as error:
            raise QueryError(f"line {number}: {error.reason}", text, error.position) from None
        parsed[number] = line
        strategy.append(StrategyLine(number, text, query, (*notes, *catalog.take_notes())))
    return strategy
