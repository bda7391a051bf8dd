"""The parser's network: a BiLSTM over frozen word vectors, a slot tagger, and biaffine edges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from finflag.amr.lexicon import Lexicon
from finflag.amr.slots import SLOTS
from finflag.encoder.encoder import Encoding

WITHIN_ENTITY, ENTITY_HEAD, SHAPES = 12, 13, 14
_DISTANCE_STEPS = torch.tensor([-20, -12, -8, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 7, 9, 13, 21])
DISTANCES = len(_DISTANCE_STEPS) + 1


@dataclass(frozen=True, kw_only=True)
class ParserShape:
    inputs: int
    labels: int
    roles: int
    width: int = 256
    memory: int = 256
    layers: int = 2
    pair_width: int = 128
    dropout: float = 0.15


def word_shape(word: str, lexicon: Lexicon) -> int:
    """What an uncased encoder cannot see: capitals, and whether the word has a frame."""
    kinds = word.islower(), word.istitle(), word.isupper(), word[0].isdigit(), word.isalnum(), True
    return 2 * kinds.index(True) + (lexicon.frame(word.lower()) is not None)


def word_features(encoding: Encoding) -> Tensor:
    """[words, 2, width]"""
    return torch.from_numpy(np.stack([encoding.lower, encoding.vectors], axis=1))


def pad(rows: Sequence[Tensor], value: int = 0) -> Tensor:
    return pad_sequence(list(rows), batch_first=True, padding_value=value)


def _rows(values: Tensor, index: Tensor) -> Tensor:
    """``values[b, index[b, i]]`` for [batch, length, width] and [batch, count]."""
    flat = index + torch.arange(len(index), device=index.device).unsqueeze(1) * values.shape[1]
    return values.flatten(0, 1).index_select(0, flat.flatten()).unflatten(0, index.shape)


def _distance(difference: Tensor) -> Tensor:
    return torch.bucketize(difference, _DISTANCE_STEPS.to(difference.device), right=True)


class ParserNetwork(nn.Module):
    """Label 0 is the empty slot. A word's slots fill in order, each seeing the labels before it."""

    def __init__(self, shape: ParserShape) -> None:
        super().__init__()
        self.shape = shape
        width, state, pair = shape.width, 2 * shape.memory, shape.pair_width
        self.project = nn.Linear(2 * shape.inputs, width)
        self.shapes = nn.Embedding(SHAPES, width)
        # Two one-way LSTMs a layer: padded batches then take the fast fused kernel and stay exact.
        sizes = [width] + [state] * (shape.layers - 1)
        self.rightward = nn.ModuleList(nn.LSTM(size, shape.memory, batch_first=True) for size in sizes)
        self.leftward = nn.ModuleList(nn.LSTM(size, shape.memory, batch_first=True) for size in sizes)
        self.split = nn.Linear(state, 2 * width)
        self.slots = nn.Embedding(SLOTS, width)
        self.earlier = nn.Embedding(shape.labels, width, padding_idx=0)
        self.tagger = nn.Linear(width, shape.labels)
        self.own = nn.Embedding(shape.labels, width)
        self.siblings = nn.Embedding(shape.labels, width, padding_idx=0)
        self.arcs = nn.Linear(width, 2 * (pair + DISTANCES) + 1)
        self.ends = nn.Linear(width, 2 * pair)
        self.distances = nn.Embedding(DISTANCES, pair)
        self.roles = nn.Linear(2 * pair, shape.roles)
        for module in self.modules():
            if isinstance(module, nn.Embedding):
                module.weight.data *= 0.3

    def _drop(self, values: Tensor, share: float = 1.0) -> Tensor:
        """Dropout with one mask for all of a sentence's words, which costs far fewer random numbers."""
        if not self.training:
            return values
        mask = values.new_ones(values.shape[0], 1, values.shape[2])
        return values * functional.dropout(mask, share * self.shape.dropout)

    def read(self, features: Tensor, shapes: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, words, 2, inputs] to two [batch, words, width] states: for tagging, and for nodes."""
        features = functional.layer_norm(features.float(), features.shape[-1:]).flatten(2)
        words = self.project(self._drop(features, 0.6)) + self.shapes(shapes)
        places = torch.arange(words.shape[1], device=words.device)
        mirror = torch.where(places < lengths[:, None], lengths[:, None] - 1 - places, places)
        state = words
        for layer, (rightward, leftward) in enumerate(zip(self.rightward, self.leftward, strict=True)):
            dropped = self._drop(state, 1.0 if layer else 0.4)
            both = torch.cat([rightward(dropped)[0], _rows(leftward(_rows(dropped, mirror))[0], mirror)], -1)
            state = both + state if layer else both
        tagging, nodes = self.split(self._drop(state)).chunk(2, -1)
        return tagging + 0.5 * words, nodes

    def tag(self, state: Tensor, earlier: Tensor) -> Tensor:
        """Scores [words, labels] for the next slot of words [words, width] with labels [words, slot]."""
        return self.tagger(
            functional.relu(state + self.slots.weight[earlier.shape[1]] + self.earlier(earlier).sum(1))
        )

    def nodes(self, state: Tensor, tags: Tensor, anchors: Tensor, labels: Tensor) -> Tensor:
        """[batch, nodes, width], from the words' states and [batch, words, slots] tags."""
        words = state + functional.embedding_bag(
            tags.flatten(0, 1), self.siblings.weight, mode="sum"
        ).view_as(state)
        return self._drop(functional.leaky_relu(_rows(words, anchors) + self.own(labels), 0.1), 0.4)

    def link(self, nodes: Tensor, anchors: Tensor) -> tuple[Tensor, Tensor]:
        """Log-odds [batch, source, target] of an edge against none, and root scores [batch, nodes]."""
        pair = self.shape.pair_width
        source, target, outward, inward, root = self.arcs(nodes).split(
            [pair, pair, DISTANCES, DISTANCES, 1], -1
        )
        distance = _distance(anchors[:, None, :] - anchors[:, :, None])
        scores = (
            source @ target.mT * pair**-0.25 + outward.gather(2, distance) + inward.mT.gather(1, distance)
        )
        return scores.float() - 3, root.squeeze(-1).float()

    def name_roles(self, nodes: Tensor, anchors: Tensor, edges: Tensor) -> Tensor:
        """Scores [edges, roles] for [edges, 3] rows of sentence, source and target."""
        sentence, source, target = edges.unbind(1)
        heads, tails = self.ends(nodes).chunk(2, -1)
        head, tail = heads[sentence, source], tails[sentence, target]
        distance = self.distances(_distance(anchors[sentence, target] - anchors[sentence, source]))
        return self.roles(torch.cat([functional.relu(head + tail + distance), head * tail], -1))


def edge_log_probabilities(scores: Tensor) -> tuple[Tensor, Tensor]:
    """A pair has no edge or one, in either direction: log P(source to target), and log P(none)."""
    total = functional.softplus(torch.logaddexp(scores, scores.mT))
    return scores - total, -total
