"""The paper's first baseline: the language model, fine-tuned on as much of a document as it can read."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from finflag.baselines.material import Material
from finflag.baselines.shapes import LanguageModelShape
from finflag.devices import device_of, fast_products, sent
from finflag.encoder import pretrained
from finflag.encoder.backends import Framing
from finflag.progress import track
from finflag.training.dataset import Example
from finflag.training.learner import Learner
from finflag.training.splits import Split

_MOST_LETTERS_A_PIECE = 20


class TruncatedClassifier(nn.Module):
    """The mean of the last layer, which suits encoders and decoders alike, then two linear layers."""

    def __init__(self, *, model: nn.Module, width: int, classes: int) -> None:
        super().__init__()
        self.model = model
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, width), nn.Linear(width, classes))

    def forward(self, pieces: Tensor) -> Tensor:
        """[documents, length] pieces, padded with -1, to [documents, classes]."""
        pieces = sent(pieces, device_of(self))
        present = pieces >= 0
        # The model's own dropout stays off: drawing it for the attention costs a CPU more than the products.
        with fast_products(pieces.device, wanted=self.training):
            states = self.model.eval()(pieces.clamp(min=0), attention_mask=present).last_hidden_state
        return self.head((states.float() * present[..., None]).sum(1) / present.sum(1, keepdim=True))


def _openings(material: Material, limit: int) -> dict[str, Tensor]:
    tokenizer, model = pretrained.load(material.preparer.encoder.folder)
    framing = Framing.of(tokenizer, model)
    room = min(limit, framing.window * (1 + framing.causal))
    openings = {}
    for example in track(material.examples, "Truncating", len(material.examples)):
        text = example.call.read().text[: room * _MOST_LETTERS_A_PIECE]
        pieces = tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        openings[example.call.id] = torch.tensor(framing.before + pieces[:room] + framing.after)
    return openings


def language_model_learner(material: Material, split: Split, shape: LanguageModelShape) -> Learner:
    openings = material.once(_openings, shape.pieces, key=shape.pieces)

    def load(examples: Sequence[Example]) -> Tensor:
        rows = [openings[example.call.id] for example in examples]
        return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1)

    def build() -> TruncatedClassifier:
        model = pretrained.load(material.preparer.encoder.folder)[1]
        return TruncatedClassifier(model=model, width=model.config.hidden_size, classes=len(split.classes))

    return Learner(split=split, build=build, load=load)
