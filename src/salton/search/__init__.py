"""The two levels at query time."""
