"""Always the commonest class of the training documents."""

import numpy as np

from finflag.baselines.material import Material, Run
from finflag.training.splits import Split


def class_shares(split: Split) -> np.ndarray:
    """Among the training documents. A class that they lack counts as half a document."""
    counts = np.bincount(split.targets(split.train), minlength=len(split.classes)).clip(min=0.5)
    return counts / counts.sum()


def majority(_: Material, split: Split) -> Run:
    shares = class_shares(split)
    return Run(
        validation=np.tile(shares, (len(split.validation), 1)), test=np.tile(shares, (len(split.test), 1))
    )
