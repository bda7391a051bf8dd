"""Words to contextual vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from finflag.devices import CPU
from finflag.documents.words import join_words
from finflag.encoder import pretrained
from finflag.encoder.backends import QuantisedBackend, TorchBackend
from finflag.errors import InputError

PRECISIONS = "int8", "float"


@dataclass(frozen=True)
class Encoding:
    """One sentence, encoded on its own. A word's vector is the mean over its pieces."""

    vectors: np.ndarray  # [words, width]: the sum of the last four layers
    lower: np.ndarray  # [words, width]: the sum of the first three, which know more of spelling and syntax
    pooled: np.ndarray  # [width]: the last layer's mean over all pieces


def _shares(pieces: np.ndarray, words: np.ndarray) -> np.ndarray:
    """[words, pieces]: the mean of those that overlap a word. One that has none takes its neighbour's."""
    first = np.searchsorted(pieces[:, 1], words[:, :1], side="right").clip(max=len(pieces) - 1)
    counts = np.maximum(np.searchsorted(pieces[:, 0], words[:, 1:]) - first, 1)
    places = np.arange(len(pieces)) - first
    return np.divide((places >= 0) & (places < counts), counts, dtype=np.float32)


class Encoder:
    """A frozen Hugging Face model, by name or folder. A BERT model in 8 bits always runs on the CPU."""

    def __init__(self, name: str, *, precision: str = "int8", device: torch.device = CPU) -> None:
        if precision not in PRECISIONS:
            raise InputError(f"--precision must be {' or '.join(PRECISIONS)}, not {precision!r}")
        self.name = name
        self._device = device
        self.folder = pretrained.locate(name)
        self.identity = pretrained.identify(self.folder)
        self.precision = (
            precision if QuantisedBackend.supports(pretrained.read_config(self.folder)) else "float"
        )

    @property
    def address(self) -> str:
        """The name, or for a folder a path that holds in any working directory."""
        return str(Path(self.name).resolve()) if Path(self.name).is_dir() else self.name

    @cached_property
    def backend(self) -> QuantisedBackend | TorchBackend:
        """Loaded on first use, since a run whose documents are all in the store needs none."""
        quantised = self.precision == "int8"
        backend = (
            QuantisedBackend(self.folder, self.identity)
            if quantised
            else TorchBackend(self.folder, self._device)
        )
        backend.tokenizer.no_truncation()
        backend.tokenizer.no_padding()
        backend.tokenizer.encode_special_tokens = True  # "[SEP]" in a document is only text.
        return backend

    def loaded(self) -> Encoder:
        """To be called before threads share the encoder, or each would load a model of its own."""
        _ = self.backend
        return self

    def encode(self, sentences: Sequence[list[str]]) -> list[Encoding]:
        """Encode each list of words. One too long for the model is read in windows, so nothing is cut."""
        tokenizer, framing = self.backend.tokenizer, self.backend.framing
        inputs, layouts = [], []
        for words in sentences:
            text, spans = join_words(words)
            pieces = tokenizer.encode(text, add_special_tokens=False)
            if not pieces.ids:
                pieces = tokenizer.encode("?", add_special_tokens=False)
            ids = pieces.ids
            size = -(-len(ids) // -(-len(ids) // framing.window))  # Equal windows leave no short tail.
            framed = [framing.frame(ids[start : start + size]) for start in range(0, len(ids), size)]
            inputs += [window for window, _ in framed]
            layouts.append((np.array(pieces.offsets), np.array(spans), [place for _, place in framed]))
        outputs = iter(self.backend.run(inputs))
        encodings = []
        for offsets, word_spans, places in layouts:
            windows = [[view[place] for view in next(outputs)] for place in places]
            upper, lower, last = (np.concatenate(view) for view in zip(*windows, strict=True))
            shares = _shares(offsets, word_spans)
            encodings.append(Encoding(shares @ upper, shares @ lower, last.mean(axis=0)))
        return encodings
