"""Which of an encoder's layers are summed for which purpose."""

from collections.abc import Sequence


def layers_of_views[State](
    states: Sequence[State],
) -> tuple[Sequence[State], Sequence[State], Sequence[State]]:
    """From the embeddings and each layer's output: the last four, the first three, and the last."""
    return states[-4:], states[:3], states[-1:]
