from pathlib import Path

import numpy as np
import pytest

from finflag.archive import Archive
from finflag.errors import ModelError, StorageError
from finflag.files import OutputFolder


def fill(folder, text, overwrite=False):
    with folder.staged(overwrite=overwrite) as staging:
        for name in folder.names:
            (staging / name).write_text(text)


def seen(folder):
    return [(folder.path / name).read_text() for name in folder.names]


def test_an_output_is_replaced_only_when_asked_and_other_files_stay(tmp_path):
    folder = OutputFolder(tmp_path, ("a", "b"))
    (tmp_path / "mine").write_text("mine")
    fill(folder, "old")
    with pytest.raises(StorageError, match="--overwrite"):
        fill(folder, "new")
    assert seen(folder) == ["old", "old"]
    fill(folder, "new", overwrite=True)
    assert seen(folder) == ["new", "new"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "mine"]


@pytest.mark.parametrize("renames", range(5))
def test_death_at_any_rename_leaves_all_old_or_all_new(tmp_path, monkeypatch, renames):
    folder = OutputFolder(tmp_path, ("a", "b"))
    fill(folder, "old")
    rename, done = Path.rename, []

    def mortal(path, target):
        if len(done) == renames:
            raise KeyboardInterrupt
        done.append(rename(path, target))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", mortal)
        fill(folder, "new", overwrite=True)
    assert len({path.read_text() for path in tmp_path.glob("[ab]")}) <= 1
    folder.settle()
    assert seen(folder) == ["new" if renames else "old"] * 2


def test_an_archive_of_another_kind_or_a_later_version_is_refused(tmp_path):
    Archive("model", 2).write(tmp_path / "a", {"x": np.zeros((0, 2))}, {})
    with pytest.raises(ModelError, match="upgrade finflag"):
        Archive("model", 1).read(tmp_path / "a")
    with pytest.raises(ModelError, match="not a parser"):
        Archive("parser", 2).read(tmp_path / "a")
