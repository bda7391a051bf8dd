"""The paper's network in finflag and in PyG, side by side, on graphs of real calls.

    python benchmarks/network.py CALLS [--graphs 5] [--batch 1] [--device cuda]

The graphs are the parser's; their node vectors are random and 768 wide, as FinBERT's are.
Each contender has a process of its own, so that memory is its own too. They take turns graph by graph.
On a GPU all start with the graphs on it, and all train in bfloat16.
"""

import argparse
import ctypes
import dataclasses
import multiprocessing
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch
from pyg_reference import ReferenceNetwork, reference_inputs
from sampling import sample_calls
from torch.nn import functional

from finflag.devices import fast_products, find_device
from finflag.graphs.document_graph import build_graph
from finflag.graphs.preparation import Preparer
from finflag.networks.flag import Architecture, FlagNetwork

INPUTS = 768
PEERS = "PyG", "PyG compiled"
state = {}


def real_graphs(source, count, batch):
    prepared = list(Preparer().prepare(call.read() for call in sample_calls(source, count * batch)))
    for members in (prepared[start::count] for start in range(count)):
        graph = build_graph([each.analysis for each in members], [each.voices for each in members])
        vectors = np.random.default_rng(0).standard_normal((len(graph.vectors), INPUTS), np.float32)
        vectors[0] = 0
        yield dataclasses.replace(graph, vectors=vectors)


def start(name, graphs, device):
    torch.manual_seed(0)
    network = FlagNetwork(inputs=INPUTS, classes=2, architecture=Architecture())
    inputs = [(graph.to(device),) for graph in graphs]
    if name != "finflag":
        network, inputs = ReferenceNetwork(network), [reference_inputs(*each) for each in inputs]
    optimiser = torch.optim.Adam(network.to(device).parameters(), lr=1e-5, fused=True)
    if name == "PyG compiled":
        network = torch.compile(network, dynamic=True)
    state.update(network=network, inputs=inputs, optimiser=optimiser, device=device)


def on_gpu():
    return state["device"].type == "cuda"


def train(number):
    state["optimiser"].zero_grad()
    with fast_products(state["device"], wanted=on_gpu()):
        scores = state["network"].train()(*state["inputs"][number]).float()
    functional.cross_entropy(scores, scores.new_ones(len(scores), dtype=torch.long)).backward()
    state["optimiser"].step()


@torch.no_grad()
def infer(number):
    state["network"].eval()(*state["inputs"][number])


def seconds(task, number):
    """A GPU's step is too short to time alone. As in training, each is waited for."""
    repeats, started = 10 if on_gpu() else 1, time.perf_counter()
    for _ in range(repeats):
        task(number)
        if on_gpu():
            torch.cuda.synchronize()
    return (time.perf_counter() - started) / repeats


def megabytes(task, number):
    """The rise in the GPU's memory, or in resident memory (Linux), during the task."""
    if on_gpu():
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        task(number)
        return (torch.cuda.max_memory_allocated() - before) / 2**20

    def status(field):
        return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = status("VmRSS")
    task(number)
    return status("VmHWM") - before


def product_seconds(task, number):
    with torch.profiler.profile() as profile:
        task(number)
    products = (event for event in profile.key_averages() if re.search(r"::(add)?mm|convolution", event.key))
    return (
        sum(event.self_device_time_total if on_gpu() else event.self_cpu_time_total for event in products)
        / 1e6
    )


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("calls")
    arguments.add_argument("--graphs", type=int, default=5)
    arguments.add_argument("--batch", type=int, default=1, help="documents a graph")
    arguments.add_argument("--device", type=find_device, default="cpu")
    arguments.add_argument("--rounds", type=int, default=3)
    arguments.add_argument("--peers", nargs="*", default=PEERS, choices=PEERS)
    options = arguments.parse_args()
    graphs = list(real_graphs(options.calls, options.graphs, options.batch))
    nodes, edges = (statistics.mean(getattr(graph, name) for graph in graphs) for name in ("nodes", "edges"))
    print(
        f"{len(graphs)} graphs of {nodes:.0f} nodes and {edges:.0f} edges; {torch.get_num_threads()} threads"
    )
    spawn = multiprocessing.get_context("spawn")
    pools = {
        name: ProcessPoolExecutor(1, spawn, start, (name, graphs, options.device))
        for name in dict.fromkeys(["finflag", *options.peers])
    }

    def measure(name, how, task, number):
        return pools[name].submit(how, task, number).result()

    for task in (train, infer):
        times = {name: np.empty((options.rounds + 1, len(graphs))) for name in pools}
        for turn, number in np.ndindex(options.rounds + 1, len(graphs)):
            for name in pools:
                times[name][turn, number] = measure(name, seconds, task, number)
        # The first round compiles and warms up.
        usual = {name: np.median(each[1:], axis=0).mean() for name, each in times.items()}
        for name in pools:
            memory = statistics.mean(measure(name, megabytes, task, number) for number in range(len(graphs)))
            ratio = usual[name] / usual["finflag"]
            print(f"{task.__name__:6}{name:14}{1000 * usual[name]:7.1f} ms {ratio:5.1f}x {memory:6.0f} MB")
        floor = statistics.mean(
            measure("finflag", product_seconds, task, number) for number in range(len(graphs))
        )
        print(f"{task.__name__:6}{'its products':14}{1000 * floor:7.1f} ms")
    for pool in pools.values():
        pool.shutdown()


if __name__ == "__main__":
    main()
