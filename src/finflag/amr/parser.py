"""Words to AMR graphs."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from finflag.amr.aligner import Aligner, AlignmentCounts
from finflag.amr.decoding import choose_edges
from finflag.amr.entities import Entity, find_entities
from finflag.amr.graph import Edge, Node, SentenceGraph
from finflag.amr.lexicon import Lexicon, stem
from finflag.amr.network import (
    ENTITY_HEAD,
    WITHIN_ENTITY,
    ParserNetwork,
    ParserShape,
    edge_log_probabilities,
    pad,
    word_features,
    word_shape,
)
from finflag.amr.slots import SLOTS, head_label, prune, restore_roles
from finflag.archive import Archive, checksum, fingerprint
from finflag.devices import device_of
from finflag.encoder.encoder import Encoding

PARSER = Archive("parser", 1)
BUNDLED = Path(__file__).with_name("parser.safetensors")
_IDENTITY_SCHEME = 1  # Saved models hold a parser's identity, so a file's must stay as it is.
# Pairs of nodes grow with the square of the length, so a longer sentence is parsed in parts.
LONGEST_PART = 120
ROLE_CHOICES = 6


class Parser:
    """Every graph is connected, and every node stands on a word."""

    def __init__(
        self,
        *,
        network: ParserNetwork,
        lexicon: Lexicon,
        alignment_counts: AlignmentCounts,
        labels: list[str],
        roles: list[str],
        encoder: str,
        encoder_identity: str | None = None,
    ) -> None:
        self.network = network
        self.lexicon = lexicon
        self.aligner = Aligner(alignment_counts, lexicon)
        self.labels = labels
        self.roles = roles
        self.encoder = encoder
        self.encoder_identity = encoder_identity  # By which a copy under another name is known.
        self._label_numbers = {label: number for number, label in enumerate(labels)}
        self._realise = lru_cache(1 << 17)(lexicon.realise)
        self._word_shape = lru_cache(1 << 16)(partial(word_shape, lexicon=lexicon))

    def _contents(self) -> tuple[dict[str, np.ndarray], dict]:
        arrays = {name: value.half().cpu().numpy() for name, value in self.network.state_dict().items()}
        for name, tables in (("lexicon", self.lexicon), ("alignment_counts", self.aligner.counts)):
            arrays[name] = np.frombuffer(json.dumps(vars(tables)).encode(), np.uint8)
        return arrays, {
            "shape": asdict(self.network.shape),
            "labels": self.labels,
            "roles": self.roles,
            "encoder": self.encoder,
        }

    @property
    def identity(self) -> str:
        arrays, header = self._contents()
        return fingerprint(checksum(arrays), header, _IDENTITY_SCHEME)

    def save(self, path: Path) -> None:
        arrays, header = self._contents()
        PARSER.write(path, arrays, header | {"encoder_identity": self.encoder_identity})

    @classmethod
    def load(cls, path: Path = BUNDLED) -> Parser:
        arrays, header = PARSER.read(path)
        lexicon = Lexicon(**json.loads(arrays.pop("lexicon").tobytes()))
        counts = AlignmentCounts(**json.loads(arrays.pop("alignment_counts").tobytes()))
        with torch.random.fork_rng(devices=[]):
            network = ParserNetwork(ParserShape(**header.pop("shape")))
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        return cls(network=network.eval(), lexicon=lexicon, alignment_counts=counts, **header)

    def label_number(self, label: str) -> int:
        """A label too rare to have been learnt counts as the plainest of its kind."""
        return (
            self._label_numbers.get(label)
            or self._label_numbers["=<string>" if label[0] == "=" else "<concept>"]
        )

    def shapes(self, words: list[str], entities: list[Entity]) -> list[int]:
        shapes = [self._word_shape(word) for word in words]
        for entity in entities:
            shapes[entity.start : entity.end] = [WITHIN_ENTITY] * (entity.end - entity.start)
            shapes[entity.anchor] = ENTITY_HEAD
        return shapes

    def parse(self, sentences: Sequence[list[str]], encodings: Sequence[Encoding]) -> list[SentenceGraph]:
        """Parse one batch, given its encodings by the model that ``self.encoder`` names."""
        cuts = [_cut(words) for words in sentences]
        parts = [words[part] for words, cut in zip(sentences, cuts, strict=True) for part in cut]
        features = [
            word_features(encoding)[part]
            for encoding, cut in zip(encodings, cuts, strict=True)
            for part in cut
        ]
        graphs: list[SentenceGraph] = []
        step = max(len(sentences), 16)
        for start in range(0, len(parts), step):
            graphs += self.parse_features(parts[start : start + step], features[start : start + step])
        remaining = iter(graphs)
        return [
            _join(words, list(islice(remaining, len(cut))))
            for words, cut in zip(sentences, cuts, strict=True)
        ]

    @torch.inference_mode()
    def parse_features(
        self, sentences: Sequence[list[str]], features: Sequence[Tensor]
    ) -> list[SentenceGraph]:
        device = device_of(self.network)
        lengths = torch.tensor([len(words) for words in sentences], device=device)
        entities = [find_entities(words) for words in sentences]
        shapes = _table([self.shapes(*each) for each in zip(sentences, entities, strict=True)], device)
        tagging, state = self.network.read(pad(features).to(device), shapes, lengths)
        heads = [self.label_number(head_label(entity)) for found in entities for entity in found]
        tags = self._tag(tagging, shapes, lengths, lengths.new_tensor(heads))
        graphs = [SentenceGraph(words) for words in sentences]
        rows = tags.cpu().numpy()
        labels = _table([self._add_nodes(*each) for each in zip(graphs, rows, entities, strict=True)], device)
        anchors = _table([graph.anchors for graph in graphs], device)
        self._add_edges(graphs, self.network.nodes(state, tags, anchors, labels), anchors)
        for graph, found in zip(graphs, entities, strict=True):
            for entity, head in [(entity, graph.nodes.index(entity.head)) for entity in found]:
                entity.expand(graph, head)
            restore_roles(graph)
            prune(graph)
        return graphs

    def _tag(self, state: Tensor, shapes: Tensor, lengths: Tensor, heads: Tensor) -> Tensor:
        """[batch, words, slots] labels. The entities' ``heads`` take their words' first slots."""
        flat, is_head = state.flatten(0, 1), shapes.flatten() == ENTITY_HEAD
        tags = lengths.new_zeros(len(flat), SLOTS)
        is_word = torch.arange(state.shape[1], device=state.device) < lengths[:, None]
        filling = (is_word & (shapes != WITHIN_ENTITY)).flatten().nonzero().squeeze(1)
        for slot in range(SLOTS):
            scores = self.network.tag(flat[filling], tags[filling, :slot]).float()
            # Whether there is a node comes first, lest doubt between labels hand the slot to "none".
            filled = scores.softmax(1)[:, 0] < 0.5
            tags[filling, slot] = (scores[:, 1:].argmax(1) + 1) * filled
            if slot == 0:
                tags[is_head, 0] = heads
            filling = filling[tags[filling, slot] > 0]
        return tags.unflatten(0, state.shape[:2])

    def _add_nodes(self, graph: SentenceGraph, tags: np.ndarray, entities: list[Entity]) -> list[int]:
        """Make the nodes, and return their labels."""
        heads = {entity.anchor: entity.head for entity in entities}
        measures = {entity.anchor for entity in entities if not entity.head.constant}
        numbers = []
        anchors, slots = tags.nonzero()
        for anchor, number in zip(anchors.tolist(), tags[anchors, slots].tolist(), strict=True):
            label = self.labels[number]
            if anchor in heads:
                graph.add(heads.pop(anchor))
            elif label in ("and", "or") and Node(label, anchor) in graph.nodes[-SLOTS:]:
                continue  # One word joins one list.
            elif label.endswith("-quantity") and anchor in measures:
                continue
            elif value := self._realise(label, graph.words[anchor]):
                graph.add(Node(value, anchor, label.startswith("=")))
            else:
                continue
            numbers.append(number)
        if all(node.constant for node in graph.nodes):  # PENMAN needs a concept at the root.
            anchor = max(range(len(graph.words)), key=lambda index: len(graph.words[index]))
            concept = "thing" if graph.nodes else self._realise("<concept>", graph.words[anchor])
            graph.nodes.insert(0, Node(concept or "thing", anchor))
            numbers.insert(0, self.label_number("<concept>"))
        return numbers

    def _add_edges(self, graphs: list[SentenceGraph], nodes: Tensor, anchors: Tensor) -> None:
        scores, roots = self.network.link(nodes, anchors)
        probabilities = edge_log_probabilities(scores)[0].exp().cpu().numpy()
        concepts, constants = np.zeros((2, *roots.shape), bool)
        for row, graph in enumerate(graphs):
            constants[row, : len(graph.nodes)] = [node.constant for node in graph.nodes]
            concepts[row, : len(graph.nodes)] = [not node.constant for node in graph.nodes]
        for graph, root in zip(graphs, np.where(concepts, roots.cpu(), -np.inf).argmax(1), strict=True):
            graph.root = int(root)
        edges = torch.as_tensor(choose_edges(probabilities, concepts, constants), device=nodes.device)
        scores = self.network.name_roles(nodes, anchors, edges).float().log_softmax(1)
        confidence, choices = scores.topk(min(ROLE_CHOICES, len(self.roles)))
        order = confidence[:, 0].argsort(descending=True, stable=True)
        taken = set()
        for (row, source, target), numbers in zip(
            edges[order].tolist(), choices[order].tolist(), strict=True
        ):
            concept = graphs[row].nodes[source].label
            roles = (self.roles[number] for number in numbers if _allows(concept, self.roles[number]))
            role = next((role for role in roles if (row, source, role) not in taken), "mod")
            if role.startswith("ARG"):  # A frame has each argument once; the surest edge gets it.
                taken.add((row, source, role))
            graphs[row].edges.append(Edge(source, role, target))


@lru_cache(1 << 16)
def _allows(concept: str, role: str) -> bool:
    """Numbered arguments belong to frames, and operands and sentences to other concepts."""
    is_frame = stem(concept) != concept
    return is_frame if role.startswith("ARG") else not (is_frame and role in ("op", "snt"))


def _table(rows: list[list[int]], device: torch.device) -> Tensor:
    """The rows, padded with zeros."""
    table = np.zeros((len(rows), max(map(len, rows))), np.int64)
    for padded, row in zip(table, rows, strict=True):
        padded[: len(row)] = row
    return torch.as_tensor(table, device=device)


def _cut(words: list[str]) -> list[slice]:
    """Parts of at most LONGEST_PART words, ending at punctuation where there is any."""
    parts, start = [], 0
    while len(words) - start > LONGEST_PART:
        ends = range(start + LONGEST_PART // 2, start + LONGEST_PART + 1)
        end = max(ends, key=lambda index: (words[index - 1] == ";", words[index - 1] == ",", index))
        parts.append(slice(start, end))
        start = end
    return [*parts, slice(start, len(words))]


def _join(words: list[str], parts: list[SentenceGraph]) -> SentenceGraph:
    if len(parts) == 1:
        return parts[0]
    graph = SentenceGraph(words, [Node("multi-sentence", 0)])
    first_word = 0
    for number, part in enumerate(parts, 1):
        shift = len(graph.nodes)
        graph.nodes += [node._replace(anchor=first_word + (node.anchor or 0)) for node in part.nodes]
        graph.edges += [Edge(source + shift, role, target + shift) for source, role, target in part.edges]
        graph.edges.append(Edge(0, f"snt{number}", part.root + shift))
        first_word += len(part.words)
    return graph
