"""Install gensim, whose doc2vec StockGNN uses, into this Python. It needs a C++ compiler.

gensim 4.4.0 has no wheel for Python 3.14, and the C files in its source archive do not compile there. Without
them, its build makes them anew with Cython. The archive lacks the Cython source of the Levenshtein index, so
that is left out.
"""

import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

VERSION = "4.4.0"
UNWANTED_LINES = {"setup.py": "similarities.fastss", "gensim/similarities/__init__.py": "levenshtein"}


def pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


with tempfile.TemporaryDirectory() as folder:
    pip("download", "--no-deps", "--no-binary", "gensim", "--dest", folder, f"gensim=={VERSION}")
    source = Path(folder, f"gensim-{VERSION}")
    with tarfile.open(f"{source}.tar.gz") as archive:
        archive.extractall(folder, [each for each in archive if not each.name.endswith((".c", ".cpp"))])
    for name, pattern in UNWANTED_LINES.items():
        path = source / name
        path.write_text(re.sub(f".*{pattern}.*\n", "", path.read_text(encoding="utf-8")), encoding="utf-8")
    pip("install", source)
