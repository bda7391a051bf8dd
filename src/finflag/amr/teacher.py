"""A slow, better parser on a fine-tuned encoder. It parses new text for the fast parser to learn from."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from finflag.amr.network import ParserNetwork, ParserShape
from finflag.encoder import pretrained
from finflag.errors import ModelError

PIECES_A_WORD = 4
# Syntax is clearest in an encoder's middle layers, so the top third is dropped. The lowest need no tuning.
KEPT_SHARE, FROZEN_SHARE = 2 / 3, 1 / 3


class TeacherNetwork(ParserNetwork):
    """Its features are each word's first pieces, [words, 4], counted from 1 so that 0 is padding."""

    def __init__(self, name: str, *, labels: int, roles: int) -> None:
        tokenizer, model = pretrained.load(pretrained.locate(name))
        if not hasattr(getattr(model, "encoder", None), "layer"):
            raise ModelError(f"the teacher {name} must be an encoder of the BERT or RoBERTa kind")
        width = model.config.hidden_size
        super().__init__(
            ParserShape(
                inputs=width, labels=labels, roles=roles, width=384, memory=192, layers=1, pair_width=192
            )
        )
        layers = model.encoder.layer
        self.frozen = round(FROZEN_SHARE * len(layers))
        model.encoder.layer, model.pooler = layers[: max(1, round(KEPT_SHARE * len(layers)))], None
        model.set_attn_implementation("eager")  # On short sentences the fused kind is slower.
        model.requires_grad_(False)
        model.encoder.layer[self.frozen :].requires_grad_(True)
        self.encoder = model
        self._tokenizer: Any = tokenizer

    def train(self, mode: bool = True) -> TeacherNetwork:
        super().train(mode)
        self.encoder.eval()  # Its dropout would cost a CPU more than its products.
        return self

    def features(self, sentences: Sequence[list[str]]) -> list[Tensor]:
        @cache
        def pieces(word: str) -> list[int]:
            found = self._tokenizer.encode(f" {word}", add_special_tokens=False) or [
                self._tokenizer.unk_token_id
            ]
            return [*(piece + 1 for piece in found), *[0] * PIECES_A_WORD][:PIECES_A_WORD]

        return [torch.tensor([pieces(word) for word in words]) for words in sentences]

    def read(self, features: Tensor, shapes: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        real = features > 0
        counts, places = real.sum((1, 2)), real.flatten(1).cumsum(1).view_as(features)
        sentence, word, _ = real.nonzero().unbind(1)
        pieces = torch.full((len(features), int(counts.max()) + 2), self._tokenizer.sep_token_id)
        pieces[:, 0] = self._tokenizer.cls_token_id
        pieces[sentence, places[real]] = features[real] - 1
        mask = torch.arange(pieces.shape[1]) < counts[:, None] + 2
        states = self.encoder(pieces, attention_mask=mask, output_hidden_states=True).hidden_states
        shares = torch.zeros(*features.shape[:2], pieces.shape[1])
        shares[sentence, word, places[real]] = 1
        shares = functional.normalize(shares, p=1, dim=2)
        views = torch.stack([shares @ states[self.frozen], shares @ states[-1]], 2)
        return super().read(views, shapes, lengths)
