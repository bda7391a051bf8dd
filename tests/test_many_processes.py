import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import planted
import torch
from distributed import LocalCluster

from finflag import FlagClassifier

CALLS = planted.table(24)
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
}


def entries(store):
    return {path.name: path.read_bytes() for path in store.glob("documents/*.safetensors")}


def test_a_cluster_fills_the_store_as_one_process_does_though_a_worker_is_killed(tmp_path):
    calls = planted.documents(["up"] * 24, 60)
    FlagClassifier(store=tmp_path / "alone").prepare(calls)
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, ThreadPoolExecutor() as pool:
        job = pool.submit(
            FlagClassifier(store=tmp_path / "shared").prepare, calls, scheduler=cluster.scheduler_address
        )
        while len(entries(tmp_path / "shared")) < 4 and not job.done():
            time.sleep(0.01)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert len(entries(tmp_path / "shared")) < len(calls)
        assert job.result().made == len(calls)
    assert entries(tmp_path / "shared") == entries(tmp_path / "alone")


# Run alone and under torchrun. Batches of three and of one leave the two processes unequal shares.
SCRIPT = """
import dataclasses, sys, torch
from finflag import FlagClassifier
from finflag.team import team
from finflag.training.presets import PRESETS
from torch.optim.optimizer import register_optimizer_step_pre_hook

def note(optimiser, *_):
    gradients.append(torch.cat([each.grad.flatten() for each in optimiser.param_groups[0]["params"]]))

gradients, (calls, output) = [], sys.argv[1:]
hook = register_optimizer_step_pre_hook(note)
preset = PRESETS["default"]
preset = dataclasses.replace(preset, architecture=dataclasses.replace(preset.architecture, dropout=0.0))
for size in (3, 1):
    schedule = dataclasses.replace(preset.schedule, batch_size=size, least_steps=1, learning_rate=1e-5)
    model = FlagClassifier(preset=dataclasses.replace(preset, schedule=schedule), epochs=1)
    model.fit(calls, output=f"{output}/{size}")
hook.remove()
torch.save(torch.stack(gradients), f"{output}-{team().rank}.pt")
"""

# Left to itself, torchrun listens on every interface. It takes over a store that is already open on its port.
TORCHRUN = """
import socket, sys
from torch.distributed import TCPStore, run

listener = socket.create_server(("127.0.0.1", 0))
host, port = listener.getsockname()
store = TCPStore(host, port, is_master=True, multi_tenant=True, master_listen_fd=listener.detach())
run.main(["--nproc-per-node=2", f"--master-addr={host}", f"--master-port={port}", *sys.argv[1:]])
"""


def test_under_torchrun_the_gradients_and_the_model_are_those_of_one_process(tmp_path, monkeypatch):
    CALLS.write_csv(tmp_path / "calls.csv")
    (tmp_path / "train.py").write_text(SCRIPT)
    monkeypatch.chdir(tmp_path)
    subprocess.run(
        [sys.executable, "-c", TORCHRUN, "train.py", "calls.csv", "team"],
        env=os.environ | ONE_THREAD,
        check=True,
    )
    monkeypatch.setattr(sys, "argv", ["train.py", "calls.csv", "alone"])
    exec(SCRIPT, {})
    alone = torch.load("alone-0.pt")
    assert len(alone) == 7 + 19
    for rank in range(2):
        torch.testing.assert_close(torch.load(f"team-{rank}.pt"), alone, atol=1e-5, rtol=1e-3)
    scores = [FlagClassifier.load(f"{name}/3").predict_proba(CALLS) for name in ("team", "alone")]
    np.testing.assert_allclose(*scores, atol=1e-5)


def test_a_scheduler_that_is_no_address_is_named(finflag, tmp_path):
    CALLS.write_csv(tmp_path / "calls.csv")
    result = finflag("prepare", tmp_path / "calls.csv", "--scheduler", "pigeon://127.0.0.1:1")
    assert (result.status, "no Dask scheduler answers" in result.err) == (1, True)
