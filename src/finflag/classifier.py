"""The public estimator."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from finflag import scoring
from finflag.documents.omissions import Omission
from finflag.errors import InputError
from finflag.model import Model
from finflag.workflow import Workflow


class FlagClassifier(Workflow, ClassifierMixin, BaseEstimator):
    """Classifies long documents, in scikit-learn's manner.

    Wherever ``calls`` is asked for, it may be a file, a folder, a data frame, a text, or a list of
    texts and paths. So may ``history``: each call is set against its company's earlier calls in it.

    Args:
        preset: ``"default"``, ``"paper"``, or a :class:`Preset`.
        encoder: A Hugging Face name or folder, in place of the preset's.
        parser: A parser file, in place of the bundled one.
        epochs: Run exactly this many. The best on validation is still the one kept.
        seed: The same seed gives the same model.
        store: Where prepared documents are kept. By default, the user's cache folder.
        reading: Column names and overrides for ``calls``.
        precision: Of a BERT encoder: ``"int8"``, the default on a CPU, or ``"float"``, that on a GPU.
        device: ``"auto"``, ``"cpu"``, or a GPU such as ``"cuda:1"``.
        inputs: Columns of numbers to learn from beside the text, such as the earnings surprise.
        amr: A folder of another parser's graphs, to use in place of parsing.
        amr_parser: That parser's name, which the model records and checks.
        any_parser: Score graphs from another parser than the model was trained on.
    """

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError("call fit, or FlagClassifier.load, first")
        return self.model_

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self._model.record.classes)

    def predict_proba(self, calls: Any, *, history: Any = None) -> np.ndarray:
        """[documents, classes], in the order of ``classes_``."""
        return _every_row(
            *scoring.class_probabilities(self._model, self._to_score(calls), self._history(history))[1:]
        )

    def predict(self, calls: Any, *, history: Any = None) -> np.ndarray:
        return self.classes_[self.predict_proba(calls, history=history).argmax(1)]

    def transform(self, calls: Any) -> np.ndarray:
        """The document nodes' vectors, [documents, width]."""
        return _every_row(*scoring.document_vectors(self._model, self._to_score(calls)))


def _every_row(rows: np.ndarray, omissions: list[Omission]) -> np.ndarray:
    """An array has no ids, so a missing row would shift the rest."""
    if omissions:
        name, reason = omissions[0]
        raise InputError(f"document {name} is {reason}. `predictions` scores the others and lists such ones")
    return rows
