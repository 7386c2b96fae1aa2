"""Fields: their kinds, and how their values become keys of the lexicon."""
