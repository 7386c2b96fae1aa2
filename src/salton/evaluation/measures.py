"""Measures of a run, through ir-measures."""

import re
from collections.abc import Iterable
from typing import Any

from salton.errors import InputError, require
from salton.evaluation.judgments import Qrels
from salton.evaluation.runs import Run

USUAL = ("AP", "nDCG@10", "P@10", "RR", "R@100")
RECALLS = tuple(tenth / 10 for tenth in range(11))
_EXAMPLES = "AP, nDCG@10, P@5, RR, R@100, Rprec, Bpref, Judged@10 or P(rel=2)@10"


def _spelled(name: str, library: Any) -> Any:
    """Papers write "ndcg@10" and "MAP", and trec_eval "ndcg_cut_10"."""
    by_case = {known.lower(): known for known in library.measures.registry}
    head, rest = re.findall(r"(\w*)(.*)", name)[0]
    try:
        return library.parse_measure(by_case.get(head.lower(), head) + rest)
    except (NameError, ValueError):
        (measure,) = library.parse_trec_measure(name)
        return measure


def _parsed(name: str) -> Any:
    library = require("ir_measures", "evaluation")
    try:
        measure = _spelled(str(name), library)
        measure.validate_params()
        is_sound = all(0 < measure.params.get(key, 1) < 2**31 for key in ("cutoff", "rel"))
        if is_sound and library.DefaultPipeline.supports(measure):
            return measure
    except (AssertionError, KeyError, NameError, SyntaxError, TypeError, ValueError):
        pass
    raise InputError(f"cannot compute the measure {name!r:.60}; write one like {_EXAMPLES}")


class Evaluator:
    """Scores runs over all the topics of `qrels`. One without hits gets 0."""

    def __init__(self, qrels: Qrels, names: Iterable[str]) -> None:
        if isinstance(names, str):
            raise InputError(f"measures takes a list of names, such as [{names!r}]")
        self._qrels, self.measures = qrels, {str(name): _parsed(name) for name in names}
        if not self.measures:
            raise InputError(f"name a measure, such as {_EXAMPLES}")
        self._curve = [_parsed(f"IPrec@{recall}") for recall in RECALLS]
        wanted = {*self.measures.values(), *self._curve}
        # trec_eval crashes on a topic whose grades are all negative.
        safe = {
            topic: grades if max(grades.values()) >= 0 else dict.fromkeys(grades, 0)
            for topic, grades in qrels.items()
        }
        self._evaluator = require("ir_measures", "evaluation").evaluator(wanted, safe)

    def evaluate(self, run: Run) -> tuple[dict[str, dict[str, float]], list[float]]:
        """Values by measure and topic, and the mean interpolated precision at each of RECALLS."""
        scores = {
            topic: {id: float(len(ids) - place) for place, id in enumerate(ids)}
            for topic in self._qrels
            if (ids := run.get(topic))
        }
        measures = (*self.measures.values(), *self._curve)
        values = {measure: dict.fromkeys(self._qrels, 0.0) for measure in measures}
        for topic, measure, value in self._evaluator.iter_calc(scores):
            # trec_eval divides by zero for a topic that has no relevant document.
            values[measure][topic] = float(value) if value == value else 0.0
        curve = [sum(values[measure].values()) / len(self._qrels) for measure in self._curve]
        return {name: values[measure] for name, measure in self.measures.items()}, curve
