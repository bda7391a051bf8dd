"""What a study compares, and how it divides the calls and tunes the networks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from finflag.errors import InputError
from finflag.extras import require
from finflag.study.methods import METHODS, Formula, Network, Setting
from finflag.training.presets import PRESETS, Preset
from finflag.training.splits import HELD_OUT_SHARE

Grid = Mapping[str, Any]

CHEAP_METHODS = "flag", "vectors-tfidf", "vectors", "tfidf", "majority"


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _names(value: str | Sequence[str]) -> list[str]:
    return [name.strip().lower() for each in _listed(value) for name in str(each).split(",") if name.strip()]


def _method_names(value: str | Sequence[str]) -> list[str]:
    names = _names(value)
    if unknown := [name for name in names if name not in (*METHODS, "all")]:
        raise InputError(f"there is no method {unknown[0]!r}; the methods are {', '.join(METHODS)}, or all")
    return [name for name in METHODS if name in names or "all" in names]


def _with_underscores(grid: Grid) -> Grid:
    return {key.replace("-", "_"): values for key, values in grid.items()}


def _check_grid(grid: Grid) -> None:
    names = _method_names(grid.get("method", "all"))
    known: dict[str, Any] = {}
    for method in (METHODS[name] for name in names):
        known |= method.default(PRESETS["default"]).values() if isinstance(method, Network) else {}
    for key, values in grid.items():
        if key == "method":
            continue
        if key not in known:
            raise InputError(
                f"the grid's {key!r} is not among its methods' settings: {', '.join(known) or 'none'}"
            )
        kinds = (int, float) if isinstance(known[key], float) else (type(known[key]),)
        if not _listed(values) or any(type(value) not in kinds for value in _listed(values)):
            raise InputError(
                f"the grid's {key} needs one or more values such as {known[key]}, not {values!r}"
            )


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """The plan of a study.

    Args:
        methods: Names, or ``"all"``. The majority class is always among them.
        seeds: Train each network so many times, from the classifier's seed on, and average its probabilities.
        by_sector: Train a model for each sector, in place of one for all.
        sectors: Use only the calls of these.
        walk_forward: Train anew for each year of the test period, on all the calls before it.
        validation_share: Of the calls before the test period.
        grid: Settings to try, as one mapping of names to values or several. A mapping with ``method`` is for
            those methods, which then ignore the others.
        overrides: Settings to try in every mapping, in place of its own.
    """

    methods: str | Sequence[str] = CHEAP_METHODS
    seeds: int = 1
    by_sector: bool = False
    sectors: str | Sequence[str] = ()
    walk_forward: bool = False
    validation_share: float = HELD_OUT_SHARE
    grid: Grid | Sequence[Grid] = ()
    overrides: Grid = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not _method_names(self.methods):
            raise InputError(f"--methods needs some of {', '.join(METHODS)}, or all")
        if self.seeds < 1:
            raise InputError("--seeds must be positive")
        if not 0 < self.validation_share < 1:
            raise InputError("--validation-share must be between 0 and 1")
        for grid in (*_listed(self.grid), self.overrides):
            if not isinstance(grid, Mapping):
                raise InputError(f"a grid is a table of settings and their values, not {grid!r}")
            _check_grid(_with_underscores(grid))

    @property
    def names(self) -> list[str]:
        return _method_names([*_names(self.methods), "majority"])

    def choose_sectors(self, known: set[str | None]) -> set[str | None]:
        if not (asked := _names(self.sectors)):
            return known
        rest, chosen = f",{','.join(asked)},", set[str | None]()
        for sector in sorted(filter(None, known), key=len, reverse=True):  # A name may itself hold commas.
            if (name := f",{','.join(_names(sector))},") in rest:
                rest = rest.replace(name, ",")
                chosen |= {each for each in known if each and _names(each) == _names(sector)}
        if unknown := _names(rest):
            names = "; ".join(sorted(filter(None, known))) or "none"
            raise InputError(f"--sectors: there is no sector {unknown[0]!r}. The calls have: {names}")
        return chosen

    def _grids(self, name: str) -> list[Grid]:
        grids = list(map(_with_underscores, _listed(self.grid)))
        own = [grid for grid in grids if name in _method_names(grid.get("method", ()))]
        if name == "flag-no-amr":  # The edges must be all that tells it from FLAG.
            return own or self._grids("flag")
        return own or [grid for grid in grids if "method" not in grid] or [{}]

    def settings(self, name: str, preset: Preset, epochs: int | None = None) -> list[Setting | None]:
        """The method's grid, spelt out. With ``epochs``, every network runs exactly so many."""
        method = METHODS[name]
        if isinstance(method, Formula):
            return [None]
        for module in method.needs:
            require(module, f"the method {name}")
        exact = {"epochs": epochs, "patience": None} if epochs is not None else {}
        found: list[Setting | None] = []
        for grid in self._grids(name):
            whole = {**grid, **_with_underscores(self.overrides), **exact, **dict(method.fixed)}
            if "batch_size" in whole:  # Or batches that shrink to fill an epoch would hide it.
                whole.setdefault("least_steps", 1)
            for values in product(*map(_listed, whole.values())):
                found.append(method.default(preset).changed(dict(zip(whole, values, strict=True))))
        return list(dict.fromkeys(found))
