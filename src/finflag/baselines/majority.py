"""Always the commonest class of the training documents."""

import numpy as np

from finflag.training.splits import Split


def majority(split: Split) -> np.ndarray:
    """The training classes' shares, as the probabilities of every test document."""
    shares = np.bincount(split.targets(split.train), minlength=len(split.classes)) / len(split.train)
    return np.tile(shares, (len(split.test), 1))
