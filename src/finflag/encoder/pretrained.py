"""Finding and loading a Hugging Face model by name or folder."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import constants, try_to_load_from_cache

from finflag.archive import fingerprint
from finflag.errors import ModelError
from finflag.progress import log

# Mirrors set HF_HUB_ETAG_TIMEOUT to decades, meaning no limit. Past 24 days, the hub's client cannot connect.
_LONGEST_WAIT = 7 * 24 * 3600


@contextmanager
def _loading(name: str | Path) -> Iterator[Any]:
    import transformers  # Takes seconds, and a cached 8-bit encoder runs without it.

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except Exception as error:  # The hub, the tokenizer and the weight formats each raise their own kinds.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise ModelError(
            f"cannot load the encoder {name}. Check the name and the connection, or download it "
            f"and give its folder as --encoder. ({cause})"
        ) from error


def load(name: str | Path) -> tuple[Any, Any]:
    """The tokenizer and the model."""
    with _loading(name) as transformers:
        # FinBERT's configuration names no model type, which the Auto classes refuse.
        typed = "model_type" in transformers.PretrainedConfig.get_config_dict(name)[0]
        tokenizer = (transformers.AutoTokenizer if typed else transformers.BertTokenizer).from_pretrained(
            name
        )
        model = (transformers.AutoModel if typed else transformers.BertModel).from_pretrained(name)
        return tokenizer, model.float().eval()


def _defining_files(folder: Path) -> list[Path]:
    """The files that decide the vectors, or none where the folder lacks some."""
    weights = sorted(folder.glob("model*.safetensors")) or sorted(folder.glob("pytorch_model*.bin"))
    vocabulary = sorted(folder.glob("tokenizer.json")) or sorted(
        [*folder.glob("vocab.*"), *folder.glob("*.model")]
    )
    if not (weights and vocabulary and (folder / "config.json").is_file()):
        return []
    return [folder / "config.json", *weights, *vocabulary, *folder.glob("tokenizer_config.json")]


def _downloaded(name: str) -> Path | None:
    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:  # Not a possible name on the hub.
        return None
    return Path(config).parent if isinstance(config, str) and _defining_files(Path(config).parent) else None


def locate(name: str) -> Path:
    """The model's folder. The hub is asked only for a model that is not on this machine."""
    folder = Path(name) if Path(name).is_dir() else _downloaded(name)
    if folder is None:
        log.info("Downloading the encoder %s", name)
        load(name)
        folder = _downloaded(name)
    if folder is None or not _defining_files(folder):
        raise ModelError(f"the encoder {name} lacks its config.json, its weights or its vocabulary")
    return folder


def read_config(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / "config.json").read_bytes())
    except ValueError as error:
        raise ModelError(f"{folder / 'config.json'}: not JSON ({error})") from error


def identify(folder: Path) -> str:
    """A fingerprint of the content, the same for every copy of the model."""
    digests = []
    for path in _defining_files(folder):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return fingerprint(digests)
