"""Salton's analyser, lent to the peers so that every engine has the same terms."""

from salton.analysis.analyzer import Analyzer, default_stopwords
from salton.analysis.words import split_words

__all__ = ["STOPWORDS", "query_stems", "split_words", "stems"]

_analyzer = Analyzer("english", default_stopwords("english"))

STOPWORDS = _analyzer.stopwords
query_stems = _analyzer.query_stems
stems = _analyzer.stems
