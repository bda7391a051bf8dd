"""The one way that every method is scored."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score


@dataclass(frozen=True, kw_only=True)
class Metrics:
    """Precision, recall, F1 and AUC are means over the classes. AUC is None where only one class occurs."""

    documents: int
    accuracy: float
    precision: float
    recall: float
    f1: float
    auc: float | None
    collapsed: bool  # Every document got the same class.


def score(targets: np.ndarray, probabilities: np.ndarray) -> Metrics:
    """Score [documents, classes] probabilities against class numbers."""
    predicted, present = probabilities.argmax(1), np.unique(targets)
    precision, recall, f1, _ = precision_recall_fscore_support(
        targets, predicted, average="macro", zero_division=0
    )
    areas = [roc_auc_score(targets == each, probabilities[:, each]) for each in present if len(present) > 1]
    return Metrics(
        documents=len(targets),
        accuracy=float(np.mean(predicted == targets)),
        precision=float(precision),
        recall=float(recall),
        f1=float(f1),
        auc=float(np.mean(areas)) if areas else None,
        collapsed=len(targets) > 1 and len(np.unique(predicted)) == 1,
    )


def log_loss(targets: np.ndarray, probabilities: np.ndarray) -> float:
    return float(-np.log(np.maximum(probabilities[np.arange(len(targets)), targets], 1e-30)).mean())
