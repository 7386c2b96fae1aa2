"""The structures inside a segment file: each one's layout, writer and reader."""
