"""The folder of a sharded index, and which shard an id belongs to.

shards.json     `ShardManifest`. It is written last, so a build is published whole or not at all.
shard-0000 ...  Ordinary indexes. Each has a label among its attachments, so that one from
                another build or another place is never taken for it.
"""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest

from salton.errors import CorruptIndexError, FormatVersionError, IndexNotFoundError
from salton.ingest.repeats import unversioned
from salton.storage import files
from salton.storage.folder import MANIFEST, SHARD_LIST
from salton.storage.manifest import FORMAT_VERSION

LABEL = "shard"
# The number of a shard's last commit through the sharded index, which admits only its own ids.
ROUTED = "routed"


class ShardManifest(msgspec.Struct, frozen=True):
    build: str
    shards: int
    format_version: int = FORMAT_VERSION

    def label(self, number: int) -> bytes:
        return f"{number} of {self.shards} in {self.build}".encode()


def shard_path(path: Path, number: int) -> Path:
    return path / f"shard-{number:04}"


def shard_of(id: Any, shards: int) -> int:
    """Versions of one library record must meet in one shard, which is where they get their ids."""
    text = str(id)
    while "~" in text and (shorter := unversioned(text)) != text:
        text = shorter
    return xxh3_64_intdigest(text.encode(errors="surrogatepass")) % shards


def read_layout(path: Path) -> ShardManifest:
    file = path / SHARD_LIST
    with files.storage_errors(file):
        if not file.is_file():
            if (path / MANIFEST).is_file():
                raise IndexNotFoundError(f"the index at {path} has no shards: open it directly")
            raise IndexNotFoundError(f"there is no sharded index at {path}")
        written = file.read_bytes()
    try:
        layout = msgspec.json.decode(written, type=ShardManifest)
    except ValueError as error:
        raise CorruptIndexError(str(error), file) from None
    if not 1 <= layout.format_version <= FORMAT_VERSION:  # Each shard is upgraded by itself.
        raise FormatVersionError(f"{path} has format version {layout.format_version}")
    if layout.shards < 1:
        raise CorruptIndexError("it lists no shard", file)
    return layout


def publish(path: Path, layout: ShardManifest, built: list[Path], scratch: Path) -> None:
    for number, shard in enumerate(built):
        files.patiently(shard, partial(shard.replace, shard_path(path, number)))
    with closing(files.NewFile(scratch / SHARD_LIST)) as file:
        file.write(msgspec.json.encode(layout))
        file.sync()
    files.sync_folder(path)
    files.patiently(file.path, partial(file.path.replace, path / SHARD_LIST))
    files.sync_folder(path)
