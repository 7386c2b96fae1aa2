"""What a build remembers of its files, so that `sync` can follow them as on one index.

A build must not bring all ids together. So the first shard's ledger lists the files without ids,
and each shard keeps a list of `Share`. The first `sync` moves those into the ledger.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from salton.ingest import ledger
from salton.ingest.moves import Moves
from salton.ingest.options import ReadOptions
from salton.ingest.remembering import to_remember

SHARES = "shares"


class Share(msgspec.Struct, array_like=True):
    """Some of what one file gave one shard."""

    file: bytes
    ids: list[Any] = []
    has_skips: bool = False
    withdrawn: list[str] = []  # Those that no later file brought back.


def first_ledger(
    index: Path, named: list[Path], options: ReadOptions, entries: ledger.Entries
) -> ledger.Ledger:
    moves = Moves(known := ledger.Ledger(entries), index, named)
    moves.register([], to_remember(options))
    moves.forget_unused()
    return known


def gather_shares(shards: Sequence[ledger.Attachments]) -> None:
    """The first shard commits last, so the others keep their shares until a later change."""
    first = shards[0]
    if first.attachment(SHARES) is None:
        for shard in shards:
            shard.attach(SHARES, None)
        return
    known = ledger.load(first)
    for shard in shards:
        for share in msgspec.json.decode(shard.attachment(SHARES) or b"[]", type=list[Share]):
            known.withdrawn |= dict.fromkeys(share.withdrawn, share.file)
            if entry := known.files.get(share.file):
                entry.ids += share.ids
                entry.digest = "" if share.has_skips else entry.digest
    for entry in known.files.values():
        entry.ids = ledger.unique(entry.ids)
    ledger.save(first, known)
    first.attach(SHARES, None)
