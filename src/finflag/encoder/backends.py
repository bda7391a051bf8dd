"""The two ways to run an encoder on word pieces: 8-bit ONNX for BERT models, and torch for any model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from tokenizers import Tokenizer

from finflag.archive import Archive, DamagedError
from finflag.devices import CPU
from finflag.encoder import pretrained
from finflag.encoder.views import layers_of_views
from finflag.files import cache_folder

QUANTISED = Archive("quantised encoder", 1)
CALIBRATION = Path(__file__).with_name("calibration.txt")
LONGEST_WINDOW = 512
PIECES_A_BATCH, PIECES_TO_FILL_A_GPU = 1024, 8192


@dataclass(frozen=True, kw_only=True)
class Framing:
    """How a model wants its pieces: the special pieces around them, and how many fit."""

    before: list[int]
    after: list[int]
    window: int
    causal: bool

    @classmethod
    def of(cls, tokenizer: Any, model: Any) -> Framing:
        probe = tokenizer("a", return_special_tokens_mask=True)
        pieces, special = probe["input_ids"], probe["special_tokens_mask"]
        first, last = special.index(0), len(special) - special[::-1].index(0)
        causal = any(getattr(module, "is_causal", False) for module in model.modules())
        # RoBERTa spends two of its positions on padding.
        positions = getattr(model.config, "max_position_embeddings", LONGEST_WINDOW + 2) - 2
        room = min(positions, LONGEST_WINDOW) - sum(special)
        return cls(before=pieces[:first], after=pieces[last:], window=room // (1 + causal), causal=causal)

    def frame(self, pieces: list[int]) -> tuple[list[int], slice]:
        """The model's input, and where ``pieces`` lie in it.

        A decoder reads the pieces twice, so that in the second copy each has seen its right-hand context.
        """
        start = self.before + pieces if self.causal else self.before
        return start + pieces + self.after, slice(len(start), len(start) + len(pieces))


class TorchBackend:
    def __init__(self, folder: Path, device: torch.device = CPU) -> None:
        tokenizer, model = pretrained.load(folder)
        self.model, self._device = model.to(device), device
        self.tokenizer: Tokenizer = tokenizer.backend_tokenizer
        self.framing = Framing.of(tokenizer, self.model)
        self.width: int = self.model.config.hidden_size

    def run(self, inputs: Sequence[list[int]]) -> list[Sequence[np.ndarray]]:
        """For each input, one [pieces, width] array a view."""
        results: list[Sequence[np.ndarray]] = []
        size = PIECES_A_BATCH if self._device.type == "cpu" else PIECES_TO_FILL_A_GPU
        step = max(1, size // max(map(len, inputs)))
        for start in range(0, len(inputs), step):
            batch = [torch.tensor(pieces) for pieces in inputs[start : start + step]]
            padded = torch.nn.utils.rnn.pad_sequence(batch, batch_first=True, padding_value=-1).to(
                self._device
            )
            with torch.inference_mode():
                output = self.model(
                    padded.clamp(min=0), attention_mask=padded >= 0, output_hidden_states=True
                )
                views = [
                    torch.stack(tuple(view)).sum(0).cpu().numpy()
                    for view in layers_of_views(output.hidden_states)
                ]
            results += [[view[row, : len(pieces)] for view in views] for row, pieces in enumerate(batch)]
        return results


class QuantisedBackend:
    def __init__(self, folder: Path, identity: str) -> None:
        path = cache_folder() / "encoders" / f"{identity}-{QUANTISED.version}.safetensors"
        try:
            arrays, header = QUANTISED.read(path)
        except DamagedError:
            _quantise(TorchBackend(folder), path)
            arrays, header = QUANTISED.read(path)
        self.tokenizer = Tokenizer.from_buffer(arrays["tokenizer"].tobytes())
        self.framing = Framing(**header["framing"])
        self.width: int = header["width"]
        self._session = _session(arrays["model"].tobytes())
        self._offsets = arrays["offsets"]

    @staticmethod
    def supports(config: dict[str, Any]) -> bool:
        usual = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}
        return all(config.get(key, value) == value for key, value in usual.items()) and not config.get(
            "is_decoder"
        )

    def run(self, inputs: Sequence[list[int]]) -> list[Sequence[np.ndarray]]:
        """One input at a time: nothing is padded, and no sentence's scale depends on another's."""
        return [list(_views(self._session, pieces) + self._offsets) for pieces in inputs]


def _session(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Callers run a thread a core, which wastes less.
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _views(session: onnxruntime.InferenceSession, pieces: list[int]) -> np.ndarray:
    """[views, pieces, width]"""
    feed = {"pieces": np.array([pieces], np.int64), "positions": np.arange(len(pieces))[None]}
    return np.concatenate(session.run(None, feed))


def _offsets(source: TorchBackend, model: bytes) -> np.ndarray:
    """[views, 1, width]: the mean error of the 8-bit model, which a long document does not cancel."""
    source.tokenizer.no_padding()
    session, errors = _session(model), []
    for line in CALIBRATION.read_text(encoding="utf-8").splitlines():
        ids = source.tokenizer.encode(line, add_special_tokens=False).ids
        pieces, place = source.framing.frame(ids[: source.framing.window])
        errors.append((np.stack(source.run([pieces])[0]) - _views(session, pieces))[:, place])
    return np.concatenate(errors, axis=1).mean(axis=1, keepdims=True)


def _quantise(source: TorchBackend, path: Path) -> None:
    from finflag.encoder.quantised import quantise_bert  # Only the first use of a model needs onnx.

    config = source.model.config
    model = quantise_bert(
        {name: weight.numpy() for name, weight in source.model.state_dict().items()},
        layers=config.num_hidden_layers,
        heads=config.num_attention_heads,
        epsilon=config.layer_norm_eps,
    )
    contents = {"model": model, "tokenizer": source.tokenizer.to_str().encode()}
    arrays = {name: np.frombuffer(content, np.uint8) for name, content in contents.items()}
    arrays["offsets"] = _offsets(source, model)
    QUANTISED.write(path, arrays, {"framing": asdict(source.framing), "width": source.width})
