"""Packages that only some features need."""

import shlex
import sys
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
        # This Python's own pip finds finflag installed, and adds only the extra's packages.
        command = f'{shlex.quote(sys.executable)} -m pip install "finflag[{_EXTRAS[module]}]"'
        raise InputError(f"{purpose} needs {module}, which is not installed: run {command}")
