"""Packages that only some features need."""

from importlib.util import find_spec

from finflag.errors import InputError

_EXTRAS = {
    "torch_geometric": "baselines",
    "gensim": "baselines",
    "distributed": "cluster",
    "smatch": "parser",
}


def require(module: str, purpose: str) -> None:
    if find_spec(module) is None:
        command = f'pip install ".[{_EXTRAS[module]}]"'
        raise InputError(
            f"{purpose} needs {module}, which is not installed: run {command} in finflag's folder"
        )
