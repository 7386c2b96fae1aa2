"""Models by name, as the command line and HTTP give them: `likelihood:mu=2000`."""

from dataclasses import fields
from typing import Any

from salton.errors import QueryError
from salton.models.best import Best
from salton.models.bm25 import BM25
from salton.models.fuzzy import Fuzzy
from salton.models.inference import Inference
from salton.models.likelihood import Likelihood
from salton.models.meaning import Hybrid, Semantic
from salton.models.model import Model
from salton.models.probabilistic import Probabilistic
from salton.models.share import Share
from salton.models.vector import Vector
from salton.query.checks import shown

MODELS: dict[str, Any] = {
    model.__name__.lower(): model
    for model in (BM25, Best, Vector, Share, Probabilistic, Likelihood, Inference, Fuzzy)
}
# These need an index with vectors.
MODELS_OF_MEANING: dict[str, Any] = {"hybrid": Hybrid, "semantic": Semantic}
_ALL = MODELS | MODELS_OF_MEANING


def as_model(given: str | Model) -> Model:
    """A model itself, or its name, perhaps followed by `:name=value,name=value`."""
    if isinstance(given, Model):
        return given
    if not isinstance(given, str):
        raise QueryError(f"model is a name or a salton.models.Model, not {shown(given)}")
    return _parsed(given)


def _parsed(text: str) -> Model:
    name, _, settings = text.lower().partition(":")
    if (name := name.strip()) not in _ALL:
        raise QueryError(f"unknown model {name[:40]!r}; choose from {', '.join(_ALL)}")
    defaults: dict[str, Any] = {field.name: field.default for field in fields(_ALL[name])}
    values: dict[str, Any] = {}
    for setting in filter(str.strip, settings.split(",")):
        key, _, value = map(str.strip, setting.partition("="))
        if key not in defaults or key in values or not value:
            example = ",".join(f"{key}={default}" for key, default in defaults.items())
            takes = f"is written like {name}:{example}" if defaults else "has no parameters"
            raise QueryError(f"cannot read {setting.strip()[:40]!r}: the model {takes}")
        try:
            values[key] = type(defaults[key])(value)
        except ValueError:
            values[key] = value  # The model says what it takes.
    model: Model = _ALL[name](**values)
    return model
