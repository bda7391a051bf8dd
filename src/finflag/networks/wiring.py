"""The part of a graph that one layer computes."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from finflag.graphs.document_graph import PlacedGraph


class Wiring(NamedTuple):
    """The edges into the first ``len(starts) - 1`` nodes, and each node's row in the layer's input."""

    starts: np.ndarray
    sources: np.ndarray
    rows: np.ndarray
    placed: PlacedGraph

    @property
    def nodes(self) -> int:
        return len(self.starts) - 1

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.starts, self.sources, self.rows

    @property
    def ends(self) -> Tensor:
        """[2, edges]: each edge's source and target."""
        return self.placed.ends[:, : self.starts[-1]]

    def rows_read(self) -> tuple[int, int]:
        """How many leading rows the edges' sources need, and how many their targets."""
        return self.rows.max() + 1, self.rows[: self.nodes].max() + 1
