"""The formats that can be read. A reader is a module with `read`, and perhaps `survey`."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from salton.ingest.formats.files import InputFile, Part


class Format(NamedTuple):
    reader: str
    # It decides how ids are made, and whether the file can be read again with the same result.
    holds: Literal["rows", "query", "document", "records", "collection"]
    extensions: str

    def read(self, file: "InputFile") -> Iterator["Part"]:
        yield from import_module(f"salton.ingest.formats.readers.{self.reader}").read(file)

    def survey(self, file: "InputFile") -> None:
        """A first pass, for formats whose columns must be judged by all of their values."""
        if survey := getattr(
            import_module(f"salton.ingest.formats.readers.{self.reader}"), "survey", None
        ):
            survey(file)


# Not settings files, such as .env, .ini and .yaml, which often hold secrets.
_CODE = (
    ".log .py .pyi .js .mjs .jsx .ts .tsx .vue .svelte .css .scss .java .kt .scala .go .rs .c .h "
    ".cc .cpp .hpp .cs .swift .m .rb .php .pl .lua .r .jl .dart .hs .ml .ex .exs .erl .clj .zig "
    ".sh .bash .zsh .ps1 .sql .proto .tex"
)
FORMATS = {
    "jsonl": Format("json_lines", "rows", ".jsonl .ndjson"),
    "json": Format("json_array", "rows", ".json"),
    "csv": Format("delimited", "rows", ".csv"),
    "tsv": Format("delimited", "rows", ".tsv .tab"),
    "xlsx": Format("workbook", "rows", ".xlsx .xlsm .xlsb .xls .ods"),
    "parquet": Format("parquet", "rows", ".parquet .pq"),
    "text": Format("text", "document", ".txt .text"),
    "rst": Format("rst", "document", ".rst .rest"),
    "markdown": Format("markdown", "document", ".md .markdown .mdx"),
    "html": Format("html", "document", ".html .htm .xhtml"),
    "pdf": Format("pdf", "document", ".pdf"),
    "docx": Format("docx", "document", ".docx"),
    "epub": Format("epub", "document", ".epub"),
    "notebook": Format("notebook", "document", ".ipynb"),
    "mail": Format("mail", "document", ".eml"),
    "mbox": Format("mbox", "document", ".mbox"),
    "code": Format("code", "document", _CODE),
    "ris": Format("ris", "records", ".ris"),
    "medline": Format("medline", "records", ".nbib .medline"),
    "pubmed-xml": Format("pubmed_xml", "records", ""),
    "endnote": Format("endnote_tagged", "records", ".enw"),
    "endnote-xml": Format("endnote_xml", "records", ""),
    "bibtex": Format("bibtex", "records", ".bib .bibtex"),
    "wos": Format("web_of_science", "records", ".ciw .isi"),
    "marc": Format("marc", "records", ".mrc .marc"),
    "marcxml": Format("marc_xml", "records", ".marcxml"),
    "trec": Format("trec", "collection", ".trec"),
    "smart": Format("smart", "collection", ".smart"),
}
BY_EXTENSION = {end: name for name, each in FORMATS.items() for end in each.extensions.split()}

# The extensions of what can be written. An extension alone means the first format that has it.
WRITTEN = {
    "jsonl": ".jsonl .ndjson",
    "csv": ".csv",
    "parquet": ".parquet",
    "ris": ".ris",
    "bibtex": ".bib",
    "plain-ris": ".ris",
    "short-csv": ".csv",
}
