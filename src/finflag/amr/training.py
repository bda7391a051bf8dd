"""Training the parser on aligned graphs, over a frozen encoder."""

import copy
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from finflag.amr.graph import SentenceGraph
from finflag.amr.lexicon import learn_lexicon
from finflag.amr.network import ParserNetwork, ParserShape, edge_log_probabilities, pad, word_features
from finflag.amr.notation import read_graphs
from finflag.amr.parser import LONGEST_PART, Parser
from finflag.amr.scoring import edge_f1, triple_f1
from finflag.amr.slots import SLOTS, to_slots
from finflag.archive import fingerprint
from finflag.checkpoint import Checkpoint
from finflag.encoder.batching import length_batches, map_sentences, thread_a_core
from finflag.encoder.encoder import Encoder
from finflag.errors import InputError
from finflag.progress import log, track

HELD_OUT_SHARE = 0.08


@dataclass(frozen=True, kw_only=True)
class ParserTraining:
    epochs: int = 12
    learning_rate: float = 3e-3
    words_a_batch: int = 600
    seed: int = 0


@dataclass(frozen=True)
class _Example:
    features: Tensor  # [words, 2, width]
    shapes: Tensor  # [words]
    tags: Tensor  # [words, slots]
    edges: Tensor  # [edges, 3]: source, target, role
    root: int


def _example(graph: SentenceGraph, features: Tensor, parser: Parser) -> _Example:
    tags = np.zeros((len(graph.words), SLOTS), np.int64)
    for label, anchor, _ in graph.nodes:
        tags[anchor, np.count_nonzero(tags[anchor])] = parser.labels.index(label)
    edges = [(source, target, parser.roles.index(role)) for source, role, target in graph.edges]
    table = torch.tensor(edges, dtype=torch.long).reshape(-1, 3)
    return _Example(features, parser.shapes(graph.words), torch.from_numpy(tags), table, graph.root)


def _loss(network: ParserNetwork, batch: Sequence[_Example]) -> Tensor:
    """The summed negative log-likelihood of tags, edges, roles and roots."""
    lengths = torch.tensor([len(example.tags) for example in batch])
    features, shapes = pad([example.features for example in batch]), pad([example.shapes for example in batch])
    tagging, state = network.read(features, shapes, lengths)
    tags = pad([example.tags for example in batch])

    real = torch.arange(tags.shape[1]) < lengths[:, None]
    words, wanted, loss = tagging[real], tags[real], torch.zeros(())
    for slot in range(SLOTS):
        scores = network.tag(words, wanted[:, :slot])
        loss = loss + functional.cross_entropy(scores, wanted[:, slot], reduction="sum", label_smoothing=0.02)
        filled = wanted[:, slot] > 0
        words, wanted = words[filled], wanted[filled]

    anchors = pad([example.tags.nonzero()[:, 0] for example in batch])
    labels = pad([example.tags[example.tags > 0] for example in batch])
    nodes = network.nodes(state, tags, anchors, labels)
    scores, roots = network.link(nodes, anchors)
    edges = torch.cat([functional.pad(example.edges, (1, 0), value=row) for row, example in enumerate(batch)])
    sentence, source, target, role = edges.unbind(1)
    unlinked = ((labels > 0)[:, :, None] & (labels > 0)[:, None, :]).triu(1)
    unlinked[sentence, source, target] = unlinked[sentence, target, source] = False
    present, absent = edge_log_probabilities(scores)
    loss = loss - present[sentence, source, target].sum() - (absent * unlinked).sum()
    loss = loss + functional.cross_entropy(network.name_roles(nodes, anchors, edges[:, :3]), role, reduction="sum")
    root = torch.tensor([example.root for example in batch])
    roots = roots.masked_fill(labels == 0, -torch.inf)
    return loss + functional.cross_entropy(roots, root, ignore_index=-1, reduction="sum")


def _aligned_graphs(path: Path) -> list[SentenceGraph]:
    graphs = list(read_graphs(path))
    usable = [
        graph
        for graph in graphs
        if len(graph.words) <= LONGEST_PART and all(node.anchor is not None for node in graph.nodes)
    ]
    if not usable:
        raise InputError(f"{path}: no graph has all its nodes aligned (~N markers and a '# ::tok' line)")
    log.info("%s: %d of %d graphs are aligned and short enough", path.name, len(usable), len(graphs))
    return usable


def _features(encoder: Encoder, graphs: Sequence[SentenceGraph]) -> list[Tensor]:
    def work(batch: list[list[str]]) -> list[Tensor]:
        return [word_features(encoding).half() for encoding in encoder.encode(batch)]

    with thread_a_core() as pool:
        return map_sentences(pool, work, [graph.words for graph in graphs])()


def train_parser(
    files: Sequence[Path], output: Path, *, encoder: Encoder, lexicon_folder: Path | None, settings: ParserTraining
) -> Parser:
    """Train on ``files`` and save to ``output``; a killed run resumes.

    The first file is the style to imitate: it counts twice, and its end is held out to choose the epoch.
    """
    first, *others = (_aligned_graphs(path) for path in files)
    if len(first) < 2:
        raise InputError(f"{files[0]}: too few graphs to hold some out")
    held_out = max(1, round(HELD_OUT_SHARE * len(first)))
    first, validation = first[:-held_out], first[-held_out:]
    graphs = [graph for corpus in (first, *others) for graph in corpus]
    lexicon = learn_lexicon(graphs, lexicon_folder)
    targets = [to_slots(graph, lexicon) for graph in graphs]
    labels = ["", *sorted({"<concept>"} | {node.label for graph in targets for node in graph.nodes})]
    roles = list(Counter(edge.role for graph in targets for edge in graph.edges))
    torch.manual_seed(settings.seed)
    network = ParserNetwork(ParserShape(inputs=encoder.backend.width, labels=len(labels), roles=len(roles)))
    parser = Parser(network=network, lexicon=lexicon, labels=labels, roles=roles, encoder=encoder.name)
    log.info("Encoding %d sentences; %d labels, %d roles", len(graphs), len(labels), len(roles))
    examples = [_example(*pair, parser) for pair in zip(targets, _features(encoder, graphs), strict=True)]
    examples = [example for example in examples + examples[: len(first)] if example.tags.any()]
    validation_features = _features(encoder, validation)

    best = copy.deepcopy(network)
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    run = fingerprint(settings, network.shape, encoder.identity, [str(graph) for graph in targets])
    path = output.with_name(f".{output.name}.{run[:12]}.checkpoint")
    checkpoint = Checkpoint(path=path, modules={"network": network, "best": best}, optimiser=optimiser)
    position = checkpoint.restore() or {"epoch": 0, "score": -1.0}
    for epoch in range(position["epoch"], settings.epochs):
        started = time.monotonic()
        loss = _epoch(network, optimiser, examples, epoch, settings)
        parses = parser.parse_features([graph.words for graph in validation], validation_features)
        edges, triples = edge_f1(parses, validation), triple_f1(parses, validation)
        line = "Epoch %d: loss %.3f a word; held-out edge F1 %.1f, triple F1 %.1f; %.0f s"
        log.info(line, epoch + 1, loss, edges, triples, time.monotonic() - started)
        if edges + triples > position["score"]:
            best.load_state_dict(network.state_dict())
        position = {"epoch": epoch + 1, "score": max(edges + triples, position["score"])}
        checkpoint.save(position)
    network.load_state_dict(best.state_dict())
    parser.save(output)
    path.unlink(missing_ok=True)
    return Parser.load(output)


def _epoch(
    network: ParserNetwork,
    optimiser: torch.optim.Optimizer,
    examples: Sequence[_Example],
    epoch: int,
    settings: ParserTraining,
) -> float:
    random = np.random.default_rng([settings.seed, epoch])
    lengths = np.array([len(example.tags) for example in examples])
    batches = length_batches((lengths + random.random(len(lengths))).tolist(), settings.words_a_batch)
    total = 0.0
    network.train()
    for step, number in enumerate(track(random.permutation(len(batches)), f"Epoch {epoch + 1}", len(batches))):
        done = (epoch + (step + 1) / len(batches)) / settings.epochs
        optimiser.param_groups[0]["lr"] = settings.learning_rate * min(done / 0.02, 1, (1.01 - done) / 0.7)
        loss = _loss(network, [examples[index] for index in batches[number]])
        optimiser.zero_grad()
        (loss / settings.words_a_batch).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        optimiser.step()
        total += loss.item()
    network.eval()
    return total / lengths.sum()
