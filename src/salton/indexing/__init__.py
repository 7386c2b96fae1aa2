"""Documents to segments: fields, inversion, commits and merges."""
