"""PubMed XML. Its elements become MEDLINE's tags, so that both formats give the same fields."""

from collections.abc import Iterator
from typing import Any

from salton.indexing.sources import Document
from salton.ingest.formats.files import InputFile, Part, in_parts
from salton.ingest.formats.markup import elements, local_name, text_of
from salton.ingest.formats.readers import medline
from salton.ingest.formats.records.record import Tags, advised, page_range

_RECORDS = ("PubmedArticle", "PubmedBookArticle", "MedlineCitation")
_TAGS = {
    "PMID": "PMID",
    "ArticleTitle": "TI",
    "BookTitle": "BTI",
    "VernacularTitle": "TT",
    "MedlineTA": "TA",
    "Volume": "VI",
    "Issue": "IP",
    "MedlinePgn": "PG",
    "ISSN": "IS",
    "Isbn": "ISBN",
    "Language": "LA",
    "PublicationType": "PT",
    "PublisherName": "PB",
    "Keyword": "OT",
    "Affiliation": "AD",
    "SupplMeshName": "RN",
    "CoiStatement": "COIS",
    "CopyrightInformation": "CI",
    "CitationSubset": "SB",
    "NlmUniqueID": "JID",
    "Country": "PL",
    "PublicationStatus": "PST",
    "PubDate": "DP",
    "ArticleDate": "DEP",
    "DateCreated": "DA",
    "DateCompleted": "DCOM",
    "DateRevised": "LR",
    "PubMedPubDate": "PHST",
    "Grant": "GR",
    "DataBank": "SI",
    "Investigator": "FIR",
    "PersonalNameSubject": "FPS",
    # These two are taken whole, since the ids inside them are those of other works.
    "Reference": "references",
    "CommentsCorrections": "comments",
}
# The steps of a record's history that have a tag of their own too.
_HISTORY = {"pubmed": "EDAT", "entrez": "CRDT", "medline": "MHDA"}
_INLINE = {"i", "b", "u", "sup", "sub", "math", "DispFormula", ""}


def _has_parts(element: Any) -> bool:
    return any(local_name(child) not in _INLINE for child in element)


def _spaced(element: Any) -> str:
    is_compound = len(element) and _has_parts(element) and not (element.text or "").strip()
    return " ".join(filter(None, map(_spaced, element))) if is_compound else text_of(element)


def _add_author(tags: Tags, author: Any) -> None:
    parts = {local_name(part): text_of(part) for part in author}
    given = parts.get("ForeName") or parts.get("FirstName") or parts.get("Initials")
    is_editor = author.getparent().get("Type") == "editors"
    name = ", ".join(filter(None, [parts.get("LastName"), given, parts.get("Suffix")]))
    tags.add("FED" if is_editor else "FAU", name)
    tags.add("AU", "" if is_editor else f"{parts.get('LastName', '')} {parts.get('Initials', '')}")
    tags.add("CN", parts.get("CollectiveName", ""))
    tags.add("AUID", parts.get("Identifier", ""))
    for affiliation in author.iter("Affiliation"):
        tags.add("AD", text_of(affiliation))


def _gather(tags: Tags, parent: Any) -> None:
    for element in parent:
        name = local_name(element)
        if name == "PubMedPubDate" and (step := _HISTORY.get(element.get("PubStatus"))):
            tags.add(step, _spaced(element))
        if name == "MedlineCitation":
            tags.add("STAT", element.get("Status", ""))
        if name in _TAGS:
            tags.add(_TAGS[name], _spaced(element))
        elif name == "Title" and local_name(parent) == "Journal":  # Reference lists have one too.
            tags.add("JT", text_of(element))
        elif name == "Chemical":
            number = element.findtext("RegistryNumber") or "0"
            tags.add("RN", f"{number.strip()} ({text_of(element.find('NameOfSubstance'))})")
        elif name == "Author":
            _add_author(tags, element)
        elif name == "MeshHeading":
            starred = ("*" * (part.get("MajorTopicYN") == "Y") + text_of(part) for part in element)
            tags.add("MH", "/".join(starred))
        elif name == "AbstractText":
            label = element.get("Label", "UNLABELLED")
            text = text_of(element) if label == "UNLABELLED" else f"{label}: {text_of(element)}"
            tags.add("AB" if local_name(parent) == "Abstract" else "OAB", text)
        elif name in ("ArticleId", "ELocationID"):
            kind = element.get("IdType") or element.get("EIdType")
            tags.add("AID" if name == "ArticleId" else "LID", f"{text_of(element)} [{kind}]")
        elif _has_parts(element):
            _gather(tags, element)
        elif name:
            tags.add(name, text_of(element))


def _documents(file: InputFile) -> Iterator[tuple[Document, int]]:
    for element in elements(file, *_RECORDS, "DeleteCitation"):
        if local_name(element) == "DeleteCitation":
            file.withdrawn |= {f"pubmed:{text_of(pmid)}": None for pmid in element}
            continue
        tags = Tags()
        tags.add("STAT", element.get("Status", ""))
        _gather(tags, element)
        if "PG" not in tags:
            tags.add("PG", page_range(tags.first("StartPage"), tags.first("EndPage")))
        if "PMID" in tags:
            yield advised(file, medline.document(tags)), element.sourceline
        else:
            file.reject("the record has no number", element.sourceline, "PMID")


def read(file: InputFile) -> Iterator[Part]:
    return in_parts(_documents(file))
