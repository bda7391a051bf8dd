"""Logistic regression on the TF-IDF of words and word pairs."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from finflag.progress import track
from finflag.training.dataset import Example
from finflag.training.metrics import log_loss
from finflag.training.splits import Split

STRENGTHS = 0.1, 0.3, 1.0, 3.0, 10.0, 30.0
_FEWEST_DOCUMENTS = 3


def _counts(examples: Sequence[Example]) -> sparse.csr_matrix:
    """Hashed, so that neither the texts nor millions of rare word pairs are held."""
    hasher = HashingVectorizer(
        ngram_range=(1, 2), n_features=2**22, alternate_sign=False, norm=None, dtype=np.float32
    )
    return hasher.transform(example.call.read().text for example in track(examples, "TF-IDF", len(examples)))


def tfidf(split: Split) -> np.ndarray:
    """Test probabilities. Fitted on the training documents; validation loss chooses the regularisation."""
    counts = [_counts(part) for part in (split.train, split.validation, split.test)]
    documents = counts[0].getnnz(axis=0)
    terms = np.flatnonzero(documents >= min(_FEWEST_DOCUMENTS, documents.max()))
    weighting = TfidfTransformer(sublinear_tf=True).fit(counts[0][:, terms])
    train, validation, test = (weighting.transform(part[:, terms]) for part in counts)

    def probabilities(model: LogisticRegression, features: sparse.csr_matrix) -> np.ndarray:
        found = np.zeros((features.shape[0], len(split.classes)))
        found[:, model.classes_] = model.predict_proba(features)
        return found

    models = (
        LogisticRegression(C=strength, max_iter=500).fit(train, split.targets(split.train))
        for strength in STRENGTHS
    )
    best = min(
        models, key=lambda model: log_loss(split.targets(split.validation), probabilities(model, validation))
    )
    return probabilities(best, test)
