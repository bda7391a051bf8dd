"""The settings of the baselines' networks, apart from them so that planning needs no extra package."""

from dataclasses import dataclass

from finflag.errors import InputError


@dataclass(frozen=True, kw_only=True)
class LanguageModelShape:
    pieces: int = 512  # At most; less where the model reads less.

    def __post_init__(self) -> None:
        if self.pieces < 1:
            raise InputError("pieces must be positive")


@dataclass(frozen=True, kw_only=True)
class StockGnnShape:
    """StockGNN's own settings are not published. These are those of TextING, which it follows."""

    width: int = 96
    steps: int = 2
    dropout: float = 0.5
    window: int = 3
    fewest_uses: int = 5
    vector_width: int = 300
    doc2vec_epochs: int = 10

    def __post_init__(self) -> None:
        counts = self.width, self.steps, self.window, self.fewest_uses, self.vector_width, self.doc2vec_epochs
        if min(counts) < 1 or not 0 <= self.dropout < 1:
            raise InputError("StockGNN's settings must be positive, and its dropout below 1")
