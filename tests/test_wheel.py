import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent

# The extras are hidden, as if only the wheel's own requirements were installed.
SCRIPT = """
import shlex, sys
sys.modules.update(dict.fromkeys(["torch_geometric", "gensim", "distributed", "dask", "smatch"]))
import finflag.cli
assert finflag.cli.__file__.startswith(sys.argv[1]), finflag.cli.__file__
for command in sys.argv[2:]:
    assert not finflag.cli.app(shlex.split(command), standalone_mode=False)
"""


def test_the_tutorial_runs_from_the_built_wheel(tmp_path):
    site = tmp_path / "site"
    install = "-m pip install --quiet --no-deps --no-build-isolation --no-compile --target"
    subprocess.run([sys.executable, *install.split(), site, ROOT], check=True)
    blocks = re.findall("```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"), re.DOTALL)
    commands = [line.removeprefix("finflag ") for line in "".join(blocks).splitlines()]
    environment = os.environ | {"PYTHONPATH": str(site)}
    command = [sys.executable, "-c", SCRIPT, site, *commands]
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, encoding="utf-8")
    assert "The text predicts the move." in printed
    assert "»As a result, we are raising" in " ".join(printed.split())
    assert "made-up-call," in (tmp_path / "scores.csv").read_text()
    for page in ("study/report.html", "explanation.html"):
        assert "<h1>" in (tmp_path / page).read_text(encoding="utf-8")
