import numpy as np
import pytest
import torch

from finflag.training import loop
from finflag.training.loop import Labelled, Schedule, best_epoch, fit

RANDOM = np.random.default_rng(0)
INPUTS = torch.tensor(RANDOM.standard_normal((60, 30), np.float32))
TARGETS = (INPUTS[:, 0].numpy() + RANDOM.standard_normal(60) > 0).astype(np.int64)


def run(path, *, dies_at=None, most_a_pass=None, dropout=0.2, **schedule):
    loaded = []

    def load(positions):
        loaded.append(positions)
        if len(loaded) == dies_at:
            raise KeyboardInterrupt
        return INPUTS[list(positions)]

    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Dropout(dropout), torch.nn.Linear(30, 2))
    history, _ = fit(
        network,
        Labelled(load, TARGETS[:40], most_a_pass),
        Labelled(lambda positions: INPUTS[40:][positions], TARGETS[40:]),
        schedule=Schedule(
            **{"epochs": 8, "learning_rate": 0.05, "batch_size": 4, "averaging": 0.5} | schedule
        ),
        seed=0,
        checkpoint_path=path,
    )
    return network, history, len(loaded)


def test_a_run_killed_mid_epoch_ends_exactly_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", -1)
    whole, whole_history, steps = run(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", dies_at=15)
    resumed, history, steps_left = run(tmp_path / "broken")
    assert steps_left == steps - 14
    assert history == whole_history
    assert torch.equal(resumed[1].weight, whole[1].weight)


def test_the_best_epoch_is_kept_and_patience_stops_the_run(tmp_path):
    network, history, _ = run(tmp_path / "a", epochs=40, patience=3)
    best = best_epoch(history)
    assert len(history) == best["epoch"] + 3 < 40
    loss = torch.nn.functional.cross_entropy(network.eval()(INPUTS[40:]), torch.tensor(TARGETS[40:]))
    assert loss.item() == pytest.approx(best["validation_loss"], abs=1e-5)


def test_a_batch_taken_in_uneven_pieces_trains_the_same_network(tmp_path):
    whole, whole_history, steps = run(tmp_path / "whole", dropout=0)
    pieced, history, passes = run(tmp_path / "pieced", dropout=0, most_a_pass=3)
    assert passes == 2 * steps
    torch.testing.assert_close(pieced.state_dict(), whole.state_dict())
    assert history[-1]["train_loss"] == pytest.approx(whole_history[-1]["train_loss"], abs=1e-6)


def test_a_damaged_checkpoint_starts_afresh(tmp_path):
    (tmp_path / "a").write_bytes(b"not a checkpoint")
    assert run(tmp_path / "a")[1] == run(tmp_path / "b")[1]
