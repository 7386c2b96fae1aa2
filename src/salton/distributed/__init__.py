"""One collection in many shards, built and searched by Dask's workers."""

from salton.distributed.index import ShardedIndex

__all__ = ["ShardedIndex"]
