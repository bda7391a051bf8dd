"""A fitted FLAG model: how it is trained, how it scores documents, and its saved form."""

import dataclasses
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from finflag.archive import Archive, fingerprint
from finflag.errors import ModelError
from finflag.files import OutputFolder
from finflag.graphs.document_graph import DocumentGraph
from finflag.graphs.preparation import Prepared, Preparer
from finflag.graphs.store import Store
from finflag.graphs.stored_graphs import StoredGraphs
from finflag.networks.flag import Architecture, FlagNetwork
from finflag.progress import log
from finflag.team import team
from finflag.training.dataset import in_reading_order
from finflag.training.learner import graph_learner
from finflag.training.loop import Schedule, best_epoch
from finflag.training.presets import Preset
from finflag.training.splits import Split

MODEL = Archive("model", 1)
_PARSER_FILE, _NETWORK_FILE = "parser.safetensors", "model.safetensors"


def model_folder(path: str | Path) -> OutputFolder:
    return OutputFolder(Path(path), (_PARSER_FILE, _NETWORK_FILE))


def weights_of(network: torch.nn.Module) -> dict[str, np.ndarray]:
    return {name: weight.cpu().numpy() for name, weight in network.state_dict().items()}


def restored_network(
    weights: dict[str, np.ndarray], architecture: Architecture, device: torch.device
) -> FlagNetwork:
    with torch.random.fork_rng(devices=[]):
        network = FlagNetwork(
            inputs=len(weights["centre"]), classes=len(weights["head.2.bias"]), architecture=architecture
        )
    network.load_state_dict({name: torch.from_numpy(weight) for name, weight in weights.items()})
    return network.to(device).eval()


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

    @classmethod
    def of(
        cls,
        split: Split,
        graphs: StoredGraphs,
        schedule: Schedule,
        history: list[dict[str, Any]],
        *,
        seed: int,
        graph_source: str | None,
    ) -> "Record":
        dates = [example.call.date for example in split.train + split.validation if example.call.date]
        lengths = [len(graphs.entries[example.call.id].voices) for example in split.train]
        return cls(
            classes=split.classes,
            label_rule=split.label_rule,
            graph_source=graph_source,
            last_training_date=max(dates).isoformat() if dates else None,
            schedule=dataclasses.asdict(schedule),
            seed=seed,
            history=history,
            usual_sentences=round(statistics.median(lengths)),
            trained_on=[mark for example in split.train for mark in example.marks],
            validated_on=[mark for example in split.validation for mark in example.marks],
        )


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

    def graph(self, prepared: Prepared) -> DocumentGraph:
        return prepared.graph(amr_edges=self.network.architecture.amr_edges)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        encoder = self.preparer.encoder
        header = {
            "architecture": dataclasses.asdict(self.network.architecture),
            "encoder": encoder.address,
            "encoder_identity": encoder.identity,
            "record": dataclasses.asdict(self.record),
        }
        with model_folder(path).staged(overwrite=overwrite) as folder:
            self.preparer.parser.save(folder / _PARSER_FILE)
            MODEL.write(folder / _NETWORK_FILE, weights_of(self.network), header)

    @classmethod
    def load(
        cls, path: str | Path, *, store: Store, encoder: str | Path | None, precision: str | None, device: str
    ) -> "Model":
        """``path`` is a model or a study. ``encoder`` says where the model's own encoder is now."""
        folder = Path(path) / "model" if (Path(path) / "model").is_dir() else Path(path)
        model_folder(folder).settle()
        if not (folder / _NETWORK_FILE).is_file():
            if inner := sorted(each.parent for each in folder.glob(f"*/{_NETWORK_FILE}")):
                raise ModelError(f"{path} holds {len(inner)} models; name one, such as {inner[0]}")
            raise ModelError(f"{path}: no finflag model here; `finflag train` and `finflag study` write one")
        weights, header = MODEL.read(folder / _NETWORK_FILE)
        preparer = Preparer(
            encoder=encoder or header["encoder"],
            parser=folder / _PARSER_FILE,
            store=store,
            precision=precision,
            device=device,
        )
        if preparer.encoder.identity != header["encoder_identity"]:
            raise ModelError(
                f"{path} was trained on other vectors than {preparer.encoder.name} gives; "
                f"--encoder must be a copy of {header['encoder']} as it was then"
            )
        network = restored_network(weights, Architecture(**header["architecture"]), preparer.device)
        return cls(network=network, preparer=preparer, record=Record(**header["record"]))


@contextmanager
def trained_model(
    split: Split, *, preset: Preset, preparer: Preparer, seed: int, graph_source: str | None
) -> Iterator[Model]:
    """Prepare and train. The checkpoint is kept until the block ends, so a failed save loses nothing."""
    graphs = StoredGraphs(preparer, [example.call for example in in_reading_order(split.examples)])
    run = fingerprint(
        preset.architecture, preset.schedule, seed, split.contents(), split.classes, preparer.recipe
    )
    checkpoint = preparer.store.checkpoint(run)
    learner = graph_learner(graphs, split, preset.architecture)
    network, fitted = learner.train(preset.schedule, seed=seed, device=preparer.device, checkpoint=checkpoint)
    best = best_epoch(fitted.history)
    log.info("Kept epoch %d of %d", best["epoch"], len(fitted.history))
    if best["collapsed"]:
        log.warning("The model collapsed: it gives every validation document the same class")
    record = Record.of(split, graphs, preset.schedule, fitted.history, seed=seed, graph_source=graph_source)
    yield Model(network=network, preparer=preparer, record=record)
    if team().leads:
        checkpoint.unlink(missing_ok=True)
