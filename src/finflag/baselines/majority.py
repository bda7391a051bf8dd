"""Always the commonest class of the training documents."""

import numpy as np

from finflag.baselines.material import Material, Run
from finflag.training.splits import Split


def majority(_: Material, split: Split) -> Run:
    shares = split.shares(split.train)
    return Run(
        validation=np.tile(shares, (len(split.validation), 1)), test=np.tile(shares, (len(split.test), 1))
    )
