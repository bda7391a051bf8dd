"""A fitted FLAG model: how it is trained, how it scores documents, and its saved form."""

import dataclasses
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from finflag.archive import Archive, checksum, fingerprint
from finflag.errors import ModelError
from finflag.files import OutputFolder
from finflag.graphs.preparation import Preparer
from finflag.graphs.store import Store
from finflag.graphs.stored_graphs import StoredGraphs
from finflag.networks.flag import Architecture, FlagNetwork
from finflag.progress import log
from finflag.training.loop import Labelled, Schedule, best_epoch, fit
from finflag.training.presets import Preset
from finflag.training.splits import Split

MODEL = Archive("model", 1)
_PARSER_FILE, _NETWORK_FILE = "parser.safetensors", "model.safetensors"
_DOCUMENTS_TO_ADAPT_ON = 16


def model_folder(path: str | Path) -> OutputFolder:
    return OutputFolder(Path(path), (_PARSER_FILE, _NETWORK_FILE))


@dataclass(frozen=True, kw_only=True)
class Record:
    """Where a model came from."""

    classes: list[Any]
    label_rule: dict[str, Any] | None
    graph_source: str | None  # None: the model's own parser
    last_training_date: str | None
    schedule: dict[str, Any]
    seed: int
    history: list[dict[str, Any]]
    usual_sentences: int
    # The examples' marks, so that an evaluation can leave out what the model has seen.
    trained_on: list[str]
    validated_on: list[str]


@dataclass(frozen=True, kw_only=True)
class Model:
    """It carries its own parser, so it scores the same whatever parser a later release ships."""

    network: FlagNetwork
    preparer: Preparer
    record: Record

    @property
    def preset(self) -> Preset:
        schedule = Schedule(**self.record.schedule)
        return Preset(
            encoder=self.preparer.encoder.name, architecture=self.network.architecture, schedule=schedule
        )

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        encoder = self.preparer.encoder
        header = {
            "architecture": dataclasses.asdict(self.network.architecture),
            "encoder": str(Path(encoder.name).resolve()) if Path(encoder.name).is_dir() else encoder.name,
            "encoder_identity": encoder.identity,
            "record": dataclasses.asdict(self.record),
        }
        weights = {name: weight.numpy() for name, weight in self.network.state_dict().items()}
        with model_folder(path).staged(overwrite=overwrite) as folder:
            self.preparer.parser.save(folder / _PARSER_FILE)
            MODEL.write(folder / _NETWORK_FILE, weights, header)

    @classmethod
    def load(cls, path: str | Path, *, store: Store, encoder: str | Path | None, precision: str) -> "Model":
        """``path`` is a model or a study. ``encoder`` says where the model's own encoder is now."""
        folder = Path(path) / "model" if (Path(path) / "model").is_dir() else Path(path)
        model_folder(folder).settle()
        if not (folder / _NETWORK_FILE).is_file():
            raise ModelError(f"{path}: no finflag model here; `finflag train` and `finflag study` write one")
        weights, header = MODEL.read(folder / _NETWORK_FILE)
        preparer = Preparer(
            encoder=encoder or header["encoder"],
            parser=folder / _PARSER_FILE,
            store=store,
            precision=precision,
        )
        if preparer.encoder.identity != header["encoder_identity"]:
            raise ModelError(
                f"{path} was trained on other vectors than {preparer.encoder.name} gives; "
                f"--encoder must be a copy of {header['encoder']} as it was then"
            )
        record = Record(**header["record"])
        architecture = Architecture(**header["architecture"])
        with torch.random.fork_rng(devices=[]):
            network = FlagNetwork(
                inputs=len(weights["centre"]), classes=len(record.classes), architecture=architecture
            )
        network.load_state_dict({name: torch.from_numpy(weight) for name, weight in weights.items()})
        return cls(network=network.eval(), preparer=preparer, record=record)


@contextmanager
def trained_model(
    split: Split, *, preset: Preset, preparer: Preparer, seed: int, graph_source: str | None
) -> Iterator[Model]:
    """Prepare and train. The checkpoint is kept until the block ends, so a failed save loses nothing."""
    parts = split.train, split.validation
    graphs = [StoredGraphs(preparer, [example.call for example in part]) for part in parts]
    train, validation = (
        Labelled(each.load, split.targets(part)) for each, part in zip(graphs, parts, strict=True)
    )
    contents = [[(key, checksum({"voices": voices})) for key, voices in each.entries] for each in graphs]
    targets = [each.targets.tolist() for each in (train, validation)]
    run = fingerprint(preset.architecture, preset.schedule, seed, contents, targets, split.classes)
    checkpoint = preparer.store.checkpoint(run)

    sample = train.load(range(0, len(split.train), max(1, len(split.train) // _DOCUMENTS_TO_ADAPT_ON)))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = FlagNetwork(
            inputs=sample.vectors.shape[1], classes=len(split.classes), architecture=preset.architecture
        )
        network.adapt(sample)
        del sample
        history = fit(
            network, train, validation, schedule=preset.schedule, seed=seed, checkpoint_path=checkpoint
        )
    best = best_epoch(history)
    log.info("Kept epoch %d of %d", best["epoch"], len(history))
    if best["collapsed"]:
        log.warning("The model collapsed: it gives every validation document the same class")

    dates = [example.call.date for part in parts for example in part if example.call.date]
    record = Record(
        classes=split.classes,
        label_rule=split.label_rule,
        graph_source=graph_source,
        last_training_date=max(dates).isoformat() if dates else None,
        schedule=dataclasses.asdict(preset.schedule),
        seed=seed,
        history=history,
        usual_sentences=round(statistics.median(len(voices) for _, voices in graphs[0].entries)),
        trained_on=[mark for example in split.train for mark in example.marks],
        validated_on=[mark for example in split.validation for mark in example.marks],
    )
    yield Model(network=network.eval(), preparer=preparer, record=record)
    checkpoint.unlink(missing_ok=True)
