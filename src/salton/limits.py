"""The stated limits. Input past one is refused with a message that names it."""

DOCUMENT_BYTES = 256 * 2**20
# Of one record in a text format, or one row of a CSV file.
RECORD_LINES = 1_000_000
# Of what is parsed whole: an HTML page, a book, an XML record, a paragraph of a Word document.
RECORD_TAGS = 2_000_000
# Of a JSON value, nested ones included, or of one line or row of another text format.
RECORD_VALUES = 5_000_000
CSV_COLUMNS = 100_000
# Between the filled cells of an xls workbook, or of a sheet of an xlsb workbook.
EMPTY_CELLS = 10_000_000
DOCX_TAGS = 10_000_000
# Of the front matter of a Markdown file, in characters, with its aliases written out.
FRONT_MATTER = 200_000
# Markdown or reStructuredText with more characters, lines or blocks is split as plain text.
OUTLINE_CHARACTERS = 16_000_000
OUTLINE_BLOCKS = 200_000
MAIL_PARTS = 20_000
ODS_CELLS = 20_000_000
PDF_CHARACTERS = 50_000_000
# Beside the size of the file.
PDF_MEMORY = 640 * 2**20
# A gzipped file that cannot be read as a stream, and the parts of a workbook that are held whole.
UNPACKED_BYTES = 512 * 2**20
DOCUMENT_DEPTH = 32
VALUES_PER_FIELD = 1_000_000
FIELDS = 4096
VECTOR_DIMENSIONS = 16_384
# Of a number in a vector. No product then overflows single precision.
VECTOR_MAGNITUDE = 1e15
SHARDS = 4096
SHARDED_DOCUMENTS = 2_000_000_000
FIELD_WEIGHT = 16
QUERY_FIELD_WEIGHT = 1000
# What one query may lay out to rank by, whichever is more.
LIST_BYTES, LIST_BYTES_PER_DOCUMENT = 2**29, 512
QUERY_CHARACTERS = 1_000_000
QUERY_DEPTH = 100
NEAR_DISTANCE = 1000
# The most words that one match of nested NEARs may stretch over.
NEAR_REACH = 4_000_000
SPELLING_DISTANCE = 2
LOWEST_BOOST = 0.01
HIGHEST_BOOST = 1000
WILDCARD_CHARACTERS = 255
# Each of these reads the whole vocabulary: `*itis`, `word~1`.
VOCABULARY_SCANS = 500
FACET_EDGES = 1000
BOOSTS = 8
# Scores are kept as shares of the highest factor, so a higher weight would cost them digits.
BOOST_WEIGHT = 100
BROWSING_GROUPS = 50
BROWSING_STEPS = 20
STRATEGY_LINES = 2000
STRATEGY_BYTES = 16 * 2**20
# `find` reads so much of a text, and reports the rest as unread.
FIND_WORDS = 40
FIND_CHARACTERS = 2000
# "Did you mean" looks at this many different words of a text.
SUGGESTED_WORDS = 64
THESAURUS_TERM_CHARACTERS = 500
QUERY_MEMORY = 4 * 2**30
HIGHEST_K1 = 1e6
# Taken as relevant, or marked relevant, or marked not relevant.
FEEDBACK_DOCUMENTS = 1000
