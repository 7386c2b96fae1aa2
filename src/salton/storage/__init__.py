"""Files, checksums, the manifest, commits and the writer's lock."""
