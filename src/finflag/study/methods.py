"""Every method that a study can compare."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

from finflag.baselines import ridge
from finflag.baselines.language_model import language_model_learner
from finflag.baselines.majority import majority
from finflag.baselines.material import Material, Run
from finflag.baselines.shapes import LanguageModelShape, StockGnnShape
from finflag.networks.flag import Architecture
from finflag.training.learner import Learner, graph_learner
from finflag.training.loop import Schedule
from finflag.training.presets import Preset
from finflag.training.splits import Split

Source = Literal["text", "encoder", "graphs"]

FLAG_ON_TEXT = "flag-text"  # A study's name for FLAG without the user's numbers, where it has any.


class Setting(NamedTuple):
    """One point of a network's grid."""

    shape: Any
    schedule: Schedule

    def values(self) -> dict[str, Any]:
        return vars(self.shape) | vars(self.schedule)

    def changed(self, values: dict[str, Any]) -> Setting:
        """With those of ``values`` that it has a place for."""
        return Setting(
            *(replace(part, **{k: v for k, v in values.items() if k in vars(part)}) for part in self)
        )


@dataclass(frozen=True, kw_only=True)
class Formula:
    """A method without epochs, which tunes itself on validation."""

    title: str
    fit: Callable[[Material, Split], Run]
    choices: tuple[Any, ...] = ()  # What it chooses among, which is part of a run's key.
    reads: Source = "text"
    is_baseline: bool = True


@dataclass(frozen=True, kw_only=True)
class Network:
    """A method for the fit loop. No grid changes what is ``fixed``."""

    title: str
    learner: Callable[[Material, Split, Any], Learner]
    default: Callable[[Preset], Setting] = lambda preset: Setting(preset.architecture, preset.schedule)
    fixed: tuple[tuple[str, Any], ...] = ()
    needs: tuple[str, ...] = ()
    reads: Source = "graphs"
    is_baseline: bool = False


def _flag(material: Material, split: Split, architecture: Architecture) -> Learner:
    return graph_learner(material.graphs, split, architecture)


def _other_layers(layer: str, *, has_heads: bool = False) -> Network:
    def learner(material: Material, split: Split, architecture: Architecture) -> Learner:
        from finflag.networks.other_gnns import PygNetwork

        return graph_learner(material.graphs, split, architecture, partial(PygNetwork, layer=layer))

    fixed = () if has_heads else (("heads", 1),)
    return Network(
        title=f"{layer.upper()} on FLAG's graphs", learner=learner, fixed=fixed, needs=("torch_geometric",)
    )


def _stockgnn(material: Material, split: Split, shape: StockGnnShape) -> Learner:
    from finflag.baselines.stockgnn import stockgnn_learner

    return stockgnn_learner(material, split, shape)


METHODS: dict[str, Formula | Network] = {
    "flag": Network(title="FLAG", learner=_flag),
    "flag-no-amr": Network(title="FLAG without AMR edges", learner=_flag, fixed=(("amr_edges", False),)),
    "gat": _other_layers("gat", has_heads=True),
    "gcn": _other_layers("gcn"),
    "ggnn": _other_layers("ggnn"),
    "pna": _other_layers("pna"),
    "stockgnn": Network(
        title="StockGNN",
        learner=_stockgnn,
        default=lambda _: Setting(
            StockGnnShape(),
            Schedule(epochs=50, learning_rate=5e-3, batch_size=16, patience=6, least_steps=16),
        ),
        needs=("torch_geometric", "gensim"),
        reads="text",
        is_baseline=True,
    ),
    "lm": Network(
        title="Fine-tuned language model",
        learner=language_model_learner,
        default=lambda _: Setting(
            LanguageModelShape(),
            Schedule(
                epochs=10,
                learning_rate=3e-5,
                batch_size=8,
                weight_decay=0.01,
                clip=1.0,
                patience=2,
                least_steps=16,
            ),
        ),
        reads="encoder",
        is_baseline=True,
    ),
    "vectors-tfidf": Formula(
        title="Mean word vectors with TF-IDF",
        fit=ridge.vectors_and_tfidf,
        choices=ridge.CHOICES,
        reads="graphs",
    ),
    "vectors": Formula(title="Mean word vectors", fit=ridge.vectors, choices=ridge.CHOICES, reads="graphs"),
    "tfidf": Formula(title="TF-IDF", fit=ridge.tfidf, choices=ridge.CHOICES),
    "majority": Formula(title="Majority class", fit=majority),
}
