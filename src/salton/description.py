"""What `Index.info` says of a commit."""

from typing import Any

from salton.fields.schema import decode_schema
from salton.storage.manifest import FORMAT_VERSION, Manifest


def describe(manifest: Manifest) -> dict[str, Any]:
    schema, segments = decode_schema(manifest.schema), manifest.segments
    return {
        "documents": manifest.documents,
        "deleted": sum(entry.documents for entry in segments) - manifest.documents,
        "clusters": sum(-(-entry.documents // entry.cluster_size) for entry in segments),
        "bytes": sum(file.size for file in manifest.files()),
        "commits": manifest.generation,
        "format_version": FORMAT_VERSION,
        "language": schema.language,
        "stopwords": schema.stopwords,
        "fields": {
            name: {"kind": field.kind, "weight": field.weight, "default": field.default}
            for name, field in schema.fields.items()
        },
        "segments": [
            {
                "file": entry.file.name,
                "documents": entry.live_documents,
                "cluster_size": entry.cluster_size,
                "optimized": entry.optimized,
            }
            for entry in segments
        ],
    }
