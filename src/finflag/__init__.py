"""Classify long financial documents with FLAG: AMR graphs, language-model vectors and graph attention."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from finflag.errors import FinflagError

if TYPE_CHECKING:
    from finflag.classifier import FlagClassifier
    from finflag.documents.call import ReadOptions
    from finflag.market.labels import LabelRule
    from finflag.search.index import SearchIndex
    from finflag.study.experiment import Experiment
    from finflag.study.run import run_study

__all__ = [
    "Experiment",
    "FinflagError",
    "FlagClassifier",
    "LabelRule",
    "ReadOptions",
    "SearchIndex",
    "run_study",
]

# Imported on first use, so that reading and labelling never wait for torch.
_HOMES = {
    "Experiment": "study.experiment",
    "FlagClassifier": "classifier",
    "LabelRule": "market.labels",
    "ReadOptions": "documents.call",
    "SearchIndex": "search.index",
    "run_study": "study.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
