"""Named sets of settings."""

from dataclasses import dataclass

from finflag.errors import InputError
from finflag.networks.flag import Architecture
from finflag.training.loop import Schedule


@dataclass(frozen=True, kw_only=True)
class Preset:
    encoder: str | None  # None: the parser's own, which then serves both in one pass
    architecture: Architecture
    schedule: Schedule


PRESETS = {
    "default": Preset(
        encoder=None,
        architecture=Architecture(
            layers=3,
            heads=2,
            width=32,
            standardise=True,
            activation=True,
            voices=True,
            words=True,
            history=True,
        ),
        schedule=Schedule(
            epochs=20,
            learning_rate=3e-3,
            batch_size=32,
            weight_decay=0.1,
            clip=1.0,
            patience=4,
            least_steps=64,
            averaging=0.5,
            soft_targets=True,
        ),
    ),
    "paper": Preset(encoder="yiyanghkust/finbert-pretrain", architecture=Architecture(), schedule=Schedule()),
}


def find_preset(name: str | Preset) -> Preset:
    if isinstance(name, Preset):
        return name
    if name not in PRESETS:
        raise InputError(f"--preset must be {' or '.join(PRESETS)}, not {name!r}")
    return PRESETS[name]
