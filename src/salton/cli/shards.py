"""`--scheduler`, and opening an index that may have shards."""

from pathlib import Path
from typing import cast

import click

import salton


def _quiet_dask(context: click.Context, _option: object, address: str | None) -> str | None:
    """Dask logs a lost connection as a traceback, beside the error that it raises."""
    if address is not None:
        import logging

        logging.disable()
        context.call_on_close(lambda: logging.disable(logging.NOTSET))
    return address


scheduler = click.option(
    "--scheduler",
    callback=_quiet_dask,
    metavar="ADDRESS",
    help="The Dask scheduler whose workers hold the shards of a sharded index.",
)


def opened(path: Path, address: str | None) -> "salton.Index":
    """Without a scheduler, shards are searched by this process."""
    from salton.storage.folder import SHARD_LIST

    if address is None and not (path.expanduser() / SHARD_LIST).is_file():
        return salton.Index.open(path)
    from salton.distributed import ShardedIndex

    return cast("salton.Index", ShardedIndex.open(path, address))
