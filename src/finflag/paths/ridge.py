"""Ridge regression for matrices that can only be multiplied."""

from collections.abc import Callable, Sequence

import numpy as np

# For features whose rows have a squared length of about 3.
PENALTIES = 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03


def ridge_path(
    kernel: Callable[[np.ndarray], np.ndarray],
    target: np.ndarray,
    penalties: Sequence[float],
    directions: int = 40,
) -> tuple[np.ndarray, np.ndarray]:
    """For each penalty, the dual weights [penalties, targets] and the predictions [penalties, rows].

    ``kernel`` turns dual weights into a prediction for every row, of which the first have a ``target``.
    Every penalty is solved in one Krylov space, which costs no more than solving for one.
    """
    training, centred = len(target), target - target.mean()
    if not centred.any():
        return np.zeros((len(penalties), training)), np.tile(kernel(centred), (len(penalties), 1))
    basis = centred[None] / np.linalg.norm(centred)
    images = kernel(basis[0])[None].astype(float)
    while len(basis) < directions:
        raw = direction = images[-1, :training]
        for _ in range(2):  # Once leaves rounding errors that grow.
            direction = direction - basis.T @ (basis @ direction)
        if (length := np.linalg.norm(direction)) <= 1e-5 * np.linalg.norm(raw):
            break
        basis = np.vstack([basis, direction / length])
        images = np.vstack([images, kernel(basis[-1])])
    small = basis @ images[:, :training].T
    solved = np.stack(
        [np.linalg.solve(small + each * np.eye(len(small)), basis @ centred) for each in penalties]
    )
    return solved @ basis, solved @ images
