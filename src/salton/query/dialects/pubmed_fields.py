"""PubMed's tags, filters and untagged terms, for the fields of records."""

import re
from functools import reduce
from itertools import permutations
from typing import NamedTuple

from salton import limits
from salton.errors import QueryError
from salton.query.dialects import dates, headings
from salton.query.dialects.catalog import EVERYTHING, NOTHING, Catalog, all_of, any_of
from salton.query.thesaurus.concepts import folded
from salton.query.thesaurus.qualifiers import abbreviation
from salton.query.tree import Near, Query, Range, Wildcard, Words
from salton.schema.analysis.words import split_words
from salton.schema.languages import is_language

# Each tag, with its other names.
_NAMES = """tiab title/abstract; ti title; ab abstract; tw text word, text words, text;
all all fields; ot other term, keyword, kw; tt transliterated title; ad affiliation, affil;
mh mesh, mesh terms, mesh term, mesh heading, mesh headings; majr mesh major topic, mj, mesh major;
sh subheading, mesh subheading, mesh subheadings; pt publication type, ptyp;
nm supplementary concept, substance name, substance; rn ec/rn number; pa pharmacological action;
au author, auth; 1au author - first, first author; lastau author - last, last author;
fau full author name, author - full; cn corporate author, author - corporate; ed editor;
auid author - identifier, author identifier; ir investigator; fir investigator - full;
ta journal, jour, so; la language, lang; pmid uid; pmc pmcid; aid doi, lid, location id;
is issn; isbn; vi volume; ip issue; pg pagination, page; pl place of publication; pubn publisher;
gr grant number, grants and funding; si secondary source id; ps subject - personal name;
cois conflict of interest statements; jid nlm unique id; book; sb filter, subset;
dp pdat, date - publication, publication date; epdat electronic publication date;
ppdat print publication date; edat date - entry, date - entrez, entry date, entrez date;
crdt date - create, create date; mhda date - mesh, mesh date;
dcom date - completion, completion date; lr date - modification, modification date"""
_TAGS = {
    name: tag
    for tag, _, others in (entry.strip().partition(" ") for entry in _NAMES.split(";"))
    for name in (tag, *others.split(", "))
    if name
}
_TITLE_ABSTRACT = "title! abstract! keywords medline.oab medline.cti"
_TEXT_WORDS = (
    f"{_TITLE_ABSTRACT} mesh_headings qualifiers publication_type medline.rn medline.ps "
    "medline.fps medline.cn medline.si medline.sfm"
)
# See Catalog.fields for the marks.
_WORD_TAGS = {
    "ti": "title!",
    "ab": "abstract! medline.oab",
    "tiab": _TITLE_ABSTRACT,
    "tw": _TEXT_WORDS,
    "all": f"{_TEXT_WORDS} authors medline.au journal medline.ta affiliations medline.tt "
    "medline.gr medline.cois medline.fir pmid doi",
    "ot": "keywords!",
    "tt": "medline.tt!",
    "ad": "affiliations!",
    "rn": "medline.rn! medline.registrynumber",
    "fau": "authors!",
    "cn": "medline.cn!",
    "ed": "editors!",
    "auid": "medline.auid!",
    "ir": "medline.ir! medline.fir",
    "fir": "medline.fir!",
    "pmc": "medline.pmc! medline.aid",
    "aid": "doi! medline.aid medline.lid",
    "is": "issn!",
    "isbn": "isbn!",
    "vi": "volume!",
    "ip": "issue!",
    "pg": "pages!",
    "pl": "medline.pl!",
    "pubn": "publisher!",
    "gr": "medline.gr!",
    "si": "medline.si!",
    "ps": "medline.ps! medline.fps",
    "cois": "medline.cois!",
    "jid": "medline.jid!",
    "book": "medline.bti!",
}
_DATE_TAGS = {
    "dp": dates.PUBLISHED,
    "ppdat": dates.PUBLISHED,
    "epdat": "electronic",
    "edat": "entered",
    "crdt": "created",
    "mhda": "indexed",
    "dcom": "completed",
    "lr": "revised",
}
_HEADING_FILTERS = {
    "humans": "Humans",
    "animals": "Animals",
    "other animals": "Animals",
    "female": "Female",
    "male": "Male",
    "newborn birth 1 month": "Infant, Newborn",
    "infant birth 23 months": "Infant; Infant, Newborn",
    "infant 1 23 months": "Infant",
    "preschool child 2 5 years": "Child, Preschool",
    "child 6 12 years": "Child",
    "adolescent 13 18 years": "Adolescent",
    "child birth 18 years": "Infant, Newborn; Infant; Child, Preschool; Child; Adolescent",
    "young adult 19 24 years": "Young Adult",
    "adult 19 44 years": "Adult",
    "middle aged aged 45 years": "Middle Aged; Aged; Aged, 80 and over",
    "middle aged 45 64 years": "Middle Aged",
    "aged 65 years": "Aged; Aged, 80 and over",
    "80 and over 80 years": "Aged, 80 and over",
    "adult 19 years": "Young Adult; Adult; Middle Aged; Aged; Aged, 80 and over",
}
# As PubMed writes them into a search, before [Filter].
_SHORT_FILTERS = {name.replace(" ", ""): name for name in headings.COMMON_TYPES} | {
    "animal": "animals",
    "newborn": "newborn birth 1 month",
    "allinfant": "infant birth 23 months",
    "infant": "infant 1 23 months",
    "preschoolchild": "preschool child 2 5 years",
    "child": "child 6 12 years",
    "adolescent": "adolescent 13 18 years",
    "allchild": "child birth 18 years",
    "youngadult": "young adult 19 24 years",
    "adult": "adult 19 44 years",
    "middleagedaged": "middle aged aged 45 years",
    "middleaged": "middle aged 45 64 years",
    "aged": "aged 65 years",
    "80andover": "80 and over 80 years",
    "alladult": "adult 19 years",
}
_STATUSES = {"inprocess": "in", "publisher": "publisher", "pubmednotmedline": "pubmed not medline"}
_STOP_WORDS = frozenset("a an as at by for from in is of on the to with".split())  # noqa: SIM905
_TAG = re.compile(r"(.*?)(?: ?: ?(?:(no ?exp)|(exp)|~ ?([0-9]{1,9})))?")
_RECENT = re.compile(r"(?i)(?:in the )?last ([0-9]{1,4}) (day|month|year)s?")
_PERIOD = re.compile(r"(?i)(?:publication date )?from ([0-9/]+) (?:-|to) ([0-9/]+)")
_MOST_NEAR_WORDS = 4
_SHORTEST_STEM = 4


class Tag(NamedTuple):
    name: str
    explodes: bool
    distance: int | None

    @property
    def is_mesh(self) -> bool:
        return self.name in ("mh", "majr", "sh")


def read_tag(written: str) -> Tag:
    found = _TAG.fullmatch(" ".join(written.lower().replace("–", "-").split()))
    if found is None or (name := _TAGS.get(found[1].replace(" / ", "/"))) is None:
        raise QueryError(f"[{written[:40]}] is not a tag of PubMed")
    if found[4] and name not in ("ti", "tiab", "ad"):
        raise QueryError("only [ti], [tiab] and [ad] take a distance")
    return Tag(name, not found[2], int(found[4]) if found[4] else None)


def _leaf(text: str, position: int) -> Words | Wildcard:
    """Only * is a wildcard in PubMed."""
    if not split_words(text):
        raise QueryError(f"{text[:40]!r} holds no word")
    return (Wildcard if "*" in text else Words)(text.replace("?", " "), position)


def _note_short_stem(catalog: Catalog, text: str) -> None:
    if 0 <= text.find("*") < _SHORTEST_STEM:
        catalog.note(f"{text[:40]!r} is truncated here; PubMed needs four characters before a *")


def untagged(catalog: Catalog, text: str, is_quoted: bool, position: int) -> Query:
    """Quotes and wildcards turn PubMed's automatic term mapping off."""
    leaf = _leaf(text, position)
    _note_short_stem(catalog, text)
    if text.lower() == "hasabstract":
        return catalog.present("abstract")
    if is_quoted or ("*" in text and " " not in text):
        return catalog.words(_WORD_TAGS["all"], leaf)
    words = [word for word in text.split() if split_words(word)]
    if all(word.isascii() and word.isdigit() and len(word) > 4 for word in words):
        return tagged(catalog, text, Tag("pmid", False, None), position)
    words = [word for word in words if word.lower() not in _STOP_WORDS] or words
    found = catalog.words(_WORD_TAGS["all"], all_of(_leaf(word, position) for word in words))
    catalog.note(
        "PubMed's automatic term mapping is not reproduced: untagged words are searched in all "
        "fields, and as a MeSH heading if they are one"
    )
    if "*" in text or not headings.is_heading(catalog, text):
        return found
    return any_of((found, headings.heading(catalog, text, explode=True)))


def tagged(catalog: Catalog, text: str, tag: Tag, position: int) -> Query:
    leaf, name = _leaf(text, position), tag.name
    _note_short_stem(catalog, text)
    if text.lower() == "hasabstract":
        return catalog.present("abstract")
    if name in _WORD_TAGS:
        query = leaf if tag.distance is None else _near(catalog, leaf, tag.distance)
        return catalog.words(_WORD_TAGS[name], query)
    if name in _DATE_TAGS:
        return _dated(catalog, name, text)
    match name:
        case "mh" | "majr":
            return _heading(catalog, leaf.text, tag)
        case "sh":
            return headings.subheading(catalog, leaf.text, tag.explodes)
        case "pt":
            return headings.publication_type(catalog, leaf.text, tag.explodes)
        case "pa":
            catalog.note("[pa] finds only records with that heading, not all drugs that act so")
            return headings.heading(catalog, leaf.text, explode=catalog.tree is not None)
        case "nm":
            if not catalog.count(found := catalog.values("substances!", leaf)):
                catalog.note(f"no record has the substance {text[:60]!r}; synonyms are not tried")
            return found
        case "pmid":
            return catalog.words("pmid!", any_of(_leaf(each, position) for each in text.split()))
        case "la":
            return catalog.language(leaf)
        case "ta":
            return catalog.journal(leaf)
        case "sb":
            return _subset(catalog, text)
    return _author(catalog, leaf, name)


def _near(catalog: Catalog, phrase: Words | Wildcard, distance: int) -> Query:
    """The words in any order, with at most so many others between them."""
    if type(phrase) is Wildcard:
        catalog.note("with a wildcard, PubMed ignores the distance and searches for the phrase")
        return phrase
    if distance > limits.NEAR_DISTANCE:
        raise QueryError(f"the distance is at most {limits.NEAR_DISTANCE} words")
    words: list[Query] = [Words(word, phrase.position) for word in split_words(phrase.text)]
    if len(words) <= 2:
        return reduce(lambda left, right: Near(left, right, distance), words)
    if len(words) > _MOST_NEAR_WORDS:
        catalog.note("so many words are found anywhere in the fields, whatever the distance")
        return all_of(words)
    if distance:
        catalog.note("the distance is allowed between each word and the next; PubMed may find less")
    orders = dict.fromkeys(permutations(words))
    return any_of(reduce(lambda a, b: Near(a, b, distance, True), order) for order in orders)


def _heading(catalog: Catalog, text: str, tag: Tag) -> Query:
    """PubMed explodes the subheading too."""
    name, slash, qualifier = text.rpartition("/")
    shorts = []
    if slash and (short := abbreviation(qualifier)):
        text, shorts = name, headings.with_narrower(short) if tag.explodes else [short]
    major = tag.name == "majr"
    return headings.heading(
        catalog, text.strip(), explode=tag.explodes, major=major, qualifiers=shorts
    )


def _author(catalog: Catalog, leaf: Words | Wildcard, tag: str) -> Query:
    """Smith J also finds Smith JA."""
    if tag != "au":
        catalog.note(f"[{tag}] finds the author in any place of the list")
    *surname, last = leaf.text.split()
    if surname and len(last) <= 2:
        return catalog.author(Wildcard(leaf.text.rstrip("*") + "*", leaf.position))
    return any_of((catalog.author(leaf), catalog.words("authors", leaf) if surname else NOTHING))


def _dated(catalog: Catalog, tag: str, text: str) -> Query:
    first, colon, last = text.partition(":")
    if recent := _RECENT.fullmatch(text):
        ends = dates.days_ago(catalog, int(recent[1]), recent[2].lower()), None
    else:
        ends = dates.iso_date(first), dates.iso_date(last if colon else first)  # type: ignore[assignment]
    found = dates.dated(catalog, _DATE_TAGS[tag], *ends)
    if tag != "dp":
        return found
    # The date of publication is that in print, and that online too.
    return any_of((found, catalog.values("dates.electronic", Range(*ends))))


def _subset(catalog: Catalog, name: str) -> Query:
    key = _SHORT_FILTERS.get(name.lower(), folded(name))
    if years := re.fullmatch(r"y ([0-9]{1,3})", key):
        return _dated(catalog, "dp", f"last {years[1]} years")
    if key == "all":
        return EVERYTHING
    if key in ("hasabstract", "abstract", "fha"):
        return catalog.present("abstract")
    if key == "medline":
        return catalog.words("medline.stat!", Words("medline") & ~Words("pubmed"))
    if status := _STATUSES.get(key.replace(" ", "")):
        return catalog.words("medline.stat!", Words(status))
    if key in _HEADING_FILTERS:
        return any_of(headings.heading(catalog, each) for each in _HEADING_FILTERS[key].split("; "))
    if is_language(key):
        return catalog.language(Words(key))
    if key == "systematic":
        catalog.note("systematic[sb] is searched as that publication type, or in the title")
        review = Words("systematic review")
        return any_of((catalog.values("publication_type", review), catalog.words("title", review)))
    if headings.is_publication_type(catalog, key):
        return headings.publication_type(catalog, key, explode=True)
    catalog.note(f"the filter {name[:60]!r} cannot be reproduced, and lets every record through")
    return EVERYTHING


def filtered(catalog: Catalog, listed: str) -> Query:
    """What follows `Filters:`. Those of one kind, such as languages, are alternatives."""
    kinds: dict[str, list[Query]] = {}
    for name in filter(None, map(str.strip, re.split(r"[;,](?! Phase)", listed.strip(" .")))):
        key = folded(name)
        if found := _PERIOD.fullmatch(name):
            kind, query = name, _dated(catalog, "dp", f"{found[1]}:{found[2]}")
        elif _RECENT.fullmatch(name):
            kind, query = name, _dated(catalog, "dp", name)
        else:
            kind, query = _kind_of_filter(catalog, key), _subset(catalog, name)
        kinds.setdefault(kind, []).append(query)
    return all_of(map(any_of, kinds.values()))


def _kind_of_filter(catalog: Catalog, key: str) -> str:
    if key in _HEADING_FILTERS:
        return "sex" if key.endswith("male") else "age" if re.search(r"\d", key) else "species"
    if headings.is_publication_type(catalog, key):
        return "type"
    return "language" if is_language(key) else key
