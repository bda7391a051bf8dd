"""The parser's fit loop."""

import copy
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from finflag.amr.graph import SentenceGraph
from finflag.amr.network import ParserNetwork
from finflag.amr.objective import Example, parse_loss
from finflag.amr.parser import Parser
from finflag.amr.scoring import edge_f1, triple_f1
from finflag.amr.slots import to_slots
from finflag.checkpoint import Checkpoint
from finflag.devices import fast_products
from finflag.encoder.batching import length_batches
from finflag.progress import log, track

Featurise = Callable[[Sequence[list[str]]], list[Tensor]]


@dataclass(frozen=True, kw_only=True)
class ParserTraining:
    epochs: int = 6
    learning_rate: float = 2.5e-3
    encoder_learning_rate: float = 1.5e-4
    words_a_batch: int = 1200
    seed: int = 0


def parse_all(parser: Parser, featurise: Featurise, sentences: Sequence[list[str]]) -> list[SentenceGraph]:
    features = featurise(sentences)
    graphs: dict[int, SentenceGraph] = {}
    batches = length_batches([len(words) for words in sentences], 1500)
    with fast_products():
        for batch in track(batches, "Parsing", len(batches)):
            found = parser.parse_features(
                [sentences[index] for index in batch], [features[index] for index in batch]
            )
            graphs.update(zip(batch, found, strict=True))
    return [graphs[index] for index in range(len(sentences))]


def fit_parser(
    parser: Parser,
    featurise: Featurise,
    train: Sequence[SentenceGraph],
    validation: Sequence[SentenceGraph],
    *,
    settings: ParserTraining,
    checkpoint_path: Path,
) -> None:
    """Leave the parser at its best epoch on ``validation``. A run that finds its checkpoint resumes."""
    network = parser.network
    best = copy.deepcopy(network)
    weights = dict(network.named_parameters())
    tuned = [weights.pop(name) for name in list(weights) if name.startswith("encoder.")]
    groups = [
        {"params": list(weights.values()), "peak": settings.learning_rate},
        {"params": tuned, "peak": settings.encoder_learning_rate},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    checkpoint = Checkpoint(
        path=checkpoint_path, modules={"network": network, "best": best}, optimiser=optimiser
    )
    position = checkpoint.restore() or {"epoch": 0, "score": -1.0}
    examples = _examples(parser, featurise, train) if position["epoch"] < settings.epochs else []
    for epoch in range(position["epoch"], settings.epochs):
        started = time.monotonic()
        loss = _epoch(network, optimiser, examples, epoch, settings)
        parses = parse_all(parser, featurise, [graph.words for graph in validation])
        edges, triples = edge_f1(parses, validation), triple_f1(parses, validation)
        line = "Epoch %d: loss %.3f a word; held-out edge F1 %.1f, triple F1 %.1f; %.0f s"
        log.info(line, epoch + 1, loss, edges, triples, time.monotonic() - started)
        if edges + triples >= position["score"]:  # Of equals, the later epoch has learnt more.
            best.load_state_dict(network.state_dict())
        position = {"epoch": epoch + 1, "score": max(edges + triples, position["score"])}
        checkpoint.save(position)
    network.load_state_dict(best.state_dict())
    network.eval()


def _examples(parser: Parser, featurise: Featurise, graphs: Sequence[SentenceGraph]) -> list[Example]:
    log.info("Encoding %d sentences", len(graphs))
    pairs = zip(graphs, featurise([graph.words for graph in graphs]), strict=True)
    examples = (Example.of(to_slots(graph, parser.lexicon), features, parser) for graph, features in pairs)
    return [example for example in examples if example.tags.any()]


def _epoch(
    network: ParserNetwork,
    optimiser: torch.optim.Optimizer,
    examples: Sequence[Example],
    epoch: int,
    settings: ParserTraining,
) -> float:
    random = np.random.default_rng([settings.seed, epoch])
    lengths = np.array([len(example.tags) for example in examples])
    batches = length_batches((lengths + random.random(len(lengths))).tolist(), settings.words_a_batch)
    total = 0.0
    network.train()
    for step, number in enumerate(
        track(random.permutation(len(batches)), f"Epoch {epoch + 1}", len(batches))
    ):
        done = (epoch + (step + 1) / len(batches)) / settings.epochs
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min(done / 0.03, 1, (1.01 - done) / 0.7)
        with fast_products():
            loss = parse_loss(network, [examples[index] for index in batches[number]])
        optimiser.zero_grad()
        (loss / settings.words_a_batch).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        optimiser.step()
        total += loss.item()
    network.eval()
    return total / lengths.sum()
