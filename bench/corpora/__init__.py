"""The corpora that the benchmarks make for themselves, one a file."""
