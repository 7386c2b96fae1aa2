"""Boolean queries: the tree, and the parser that builds it from text."""
