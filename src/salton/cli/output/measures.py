"""An evaluation."""

from typing import Any

from salton.cli.output.tables import write_table
from salton.cli.output.terminal import show, tell
from salton.evaluation import Evaluation

_LEAST_P = 0.0001


def write_evaluation(evaluation: Evaluation, form: str, per_topic: bool) -> None:
    if form == "text" and not per_topic:
        for line in str(evaluation).split("\n"):
            show(line)
        return
    columns, rows = (_by_topic if per_topic else _by_system)(evaluation)
    if form in ("text", "markdown"):
        rows = [list(map(_shown, columns, row)) for row in rows]
    write_table(columns, rows, form)
    for note in evaluation.notes:
        tell(note)


def _shown(column: str, value: Any) -> Any:
    if type(value) is not float:
        return value
    return "<.0001" if column == "p" and value < _LEAST_P else f"{value:.4f}"


def _by_system(evaluation: Evaluation) -> tuple[list[str], list[list[Any]]]:
    p_values = evaluation.p_values
    return ["system", "measure", "mean", "p"], [
        [system, measure, mean, p_values.get(system, {}).get(measure)]
        for system, means in evaluation.means.items()
        for measure, mean in means.items()
    ]


def _by_topic(evaluation: Evaluation) -> tuple[list[str], list[list[Any]]]:
    return ["system", "topic", *next(iter(evaluation.per_topic.values()))], [
        [system, topic, *(values[topic] for values in measures.values())]
        for system, measures in evaluation.per_topic.items()
        for topic in evaluation.topics
    ]
