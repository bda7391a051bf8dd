"""Packages that only some features need."""

import shlex
import sys
from importlib.util import find_spec

from finflag.errors import InputError

# This Python's own pip finds finflag installed, and adds only the extra's packages.
_INSTALLERS = {
    "torch_geometric": '-m pip install "finflag[baselines]"',
    "gensim": "scripts/install_gensim.py in a clone of finflag",
    "distributed": '-m pip install "finflag[cluster]"',
    "smatch": '-m pip install "finflag[parser]"',
}


def require(module: str, purpose: str) -> None:
    if find_spec(module) is None:
        command = f"{shlex.quote(sys.executable)} {_INSTALLERS[module]}"
        raise InputError(f"{purpose} needs {module}, which is not installed: run {command}")
