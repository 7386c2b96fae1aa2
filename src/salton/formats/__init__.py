"""Files in and out. Each reader, and the library under it, is imported when first needed."""

from salton.formats.reading import read
from salton.formats.syncing import Report, index_paths

__all__ = ["Report", "index_paths", "read"]
