"""A fitted FLAG model: its parts, where it came from, and its saved form."""

import dataclasses
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from finflag.archive import Archive
from finflag.errors import ModelError
from finflag.files import OutputFolder
from finflag.graphs.document_graph import DocumentGraph
from finflag.graphs.preparation import Prepared, Preparer
from finflag.graphs.store import Store
from finflag.graphs.stored_graphs import StoredGraphs
from finflag.networks.flag import Architecture, FlagNetwork
from finflag.paths.blend import Scores
from finflag.paths.combination import Combination
from finflag.training.loop import Schedule, probabilities
from finflag.training.presets import Preset
from finflag.training.splits import Split

MODEL = Archive("model", 1)
BUNDLED = "bundled"  # In place of a folder: the model that comes with the package.
BUNDLED_FOLDER = Path(__file__).with_name("bundled")
_FAR_SHORTER = 10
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
    network.load_state_dict({name: torch.from_numpy(weights[name]) for name in network.state_dict()})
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
    validated_on: dict[str, list[float]]  # with the probabilities from before the word path learnt from them

    @property
    def marks(self) -> set[str]:
        return {*self.trained_on, *self.validated_on}

    def is_far_shorter(self, sentences: int) -> bool:
        return sentences * _FAR_SHORTER < self.usual_sentences

    def after(self, start: Record) -> Record:
        """A fine-tuned model has also seen all that its start had."""
        dates = filter(None, (self.last_training_date, start.last_training_date))
        trained_on = sorted(start.marks.union(self.trained_on))
        return dataclasses.replace(self, last_training_date=max(dates, default=None), trained_on=trained_on)

    @classmethod
    def of(
        cls,
        split: Split,
        graphs: StoredGraphs,
        schedule: Schedule,
        history: list[dict[str, Any]],
        validation: np.ndarray,
        *,
        seed: int,
        graph_source: str | None,
    ) -> Record:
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
            validated_on={
                mark: found
                for example, found in zip(split.validation, validation.round(7).tolist(), strict=True)
                for mark in example.marks
            },
        )


@dataclass(frozen=True, kw_only=True)
class Model:
    """It carries its own parser, so it scores the same whatever parser a later release ships."""

    network: FlagNetwork
    combination: Combination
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

    def text_scores(self, prepared: Prepared, graph: DocumentGraph | None = None) -> Scores:
        found = probabilities(self.network, graph or self.graph(prepared))
        return self.combination.text_scores(found, prepared.analysis, prepared.voices)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        encoder = self.preparer.encoder
        arrays, combination = self.combination.stored()
        header = {
            "architecture": dataclasses.asdict(self.network.architecture),
            "combination": combination,
            "parser_identity": self.preparer.parser.identity,
            "encoder": encoder.address,
            "encoder_identity": encoder.identity,
            "record": dataclasses.asdict(self.record),
        }
        with model_folder(path).staged(overwrite=overwrite) as folder:
            self.preparer.parser.save(folder / _PARSER_FILE)
            MODEL.write(folder / _NETWORK_FILE, weights_of(self.network) | arrays, header)

    @classmethod
    def load(
        cls, path: str | Path, *, store: Store, encoder: str | Path | None, precision: str | None, device: str
    ) -> Model:
        """``path`` is a model, a study or "bundled". ``encoder`` says where the model's encoder is now."""
        folder = Path(path)
        if (folder / "model").is_dir() and not (folder / _NETWORK_FILE).exists():
            folder /= "model"
        is_bundled = str(path) == BUNDLED and not (folder / _NETWORK_FILE).exists()
        folder = BUNDLED_FOLDER if is_bundled else folder
        model_folder(folder).settle()
        if not (folder / _NETWORK_FILE).is_file():
            if inner := sorted(each.parent for each in folder.glob(f"*/{_NETWORK_FILE}")):
                raise ModelError(f"{path} holds {len(inner)} models; name one, such as {inner[0]}")
            raise ModelError(f"{path}: no finflag model here; `finflag train` and `finflag study` write one")
        weights, header = MODEL.read(folder / _NETWORK_FILE)
        preparer = Preparer(
            encoder=encoder or header["encoder"],
            parser=None if is_bundled else folder / _PARSER_FILE,
            store=store,
            precision=precision,
            device=device,
        )
        if preparer.parser.identity != header["parser_identity"]:
            raise ModelError(f"{path} was trained with another parser than the one that lies with it")
        if preparer.encoder.identity != header["encoder_identity"]:
            raise ModelError(
                f"{path} was trained on other vectors than {preparer.encoder.name} gives; "
                f"--encoder must be a copy of {header['encoder']} as it was then"
            )
        network = restored_network(weights, Architecture(**header["architecture"]), preparer.device)
        combination = Combination.restored(weights, header["combination"])
        return cls(
            network=network, combination=combination, preparer=preparer, record=Record(**header["record"])
        )
