"""Predicted and measured cost against cluster size, as a picture."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from salton.errors import InputError
from salton.extras import require
from salton.storage.files import storage_errors
from salton.tuning.measuring import Trial

_FORMATS = (".png", ".svg", ".pdf")


class Chart:
    """Refuses at once what it could not draw later."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self._path = Path(path)
        if self._path.suffix.lower() not in _FORMATS:
            raise InputError(f"the name of a plot ends in {', '.join(_FORMATS)}", path)
        if not self._path.parent.is_dir():
            raise InputError("its folder does not exist", path)
        self._figure = require("matplotlib.figure", "plot").Figure((8, 3.4), layout="constrained")

    def draw(self, trials: Mapping[int, Trial], chosen: Sequence[int]) -> None:
        sizes = list(trials)
        curves = {
            "Predicted: comparisons a query": [each.predicted.cost() for each in trials.values()],
            "Measured: microseconds a query": [1e6 * each.seconds for each in trials.values()],
        }
        for axes, (title, costs) in zip(self._figure.subplots(1, 2), curves.items(), strict=True):
            axes.plot(sizes, costs, marker="o")
            axes.vlines(chosen, 0, max(costs), "gray", "dashed", label="chosen")
            axes.set_xscale("log", base=2)
            axes.set_xticks(sizes, map(str, sizes))
            axes.set(title=title, xlabel="documents in a cluster", ylim=(0, None))
            axes.legend(loc="lower right")
        with storage_errors(self._path):
            self._figure.savefig(self._path)
