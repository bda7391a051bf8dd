"""Time and peak memory as the corpus grows (Linux).

    python benchmarks/scale.py CALLS PRICES [--sizes 1000 10000] [--rows 62000]

CALLS is a folder of Parquet tables whose calls are in the store. Samples of them are trained on and scored.
For `label` and the start of a study, the calls and prices are repeated under new tickers.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

PRICES = 5_000_000
FORECAST = re.compile("documents to prepare|preparing needs")


def run(*arguments, only_start=False):
    """Yield the seconds, the peak megabytes and the last line: after an epoch, and at the end."""
    command, started = [sys.executable, "-m", "finflag", *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr:
            ends = only_start and FORECAST.search(line)
            if ends or line.startswith("Epoch 1 of 1,"):
                status = Path(f"/proc/{process.pid}/status").read_text()
                yield time.perf_counter() - started, int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024, line
            if ends:
                return process.kill()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 3):  # With 3, some calls were left out.
        sys.exit(line)
    yield time.perf_counter() - started, usage.ru_maxrss / 1024, ""


def show(name, count, seconds, megabytes, *_):
    print(f"| {name} | {count:,} | {seconds:,.1f} | {megabytes:,.0f} |", flush=True)


def repeated(table, rows, names):
    copies = -(-rows // table.select(pl.len()).collect().item())
    suffixes = ["", *(f"Q{chr(ord('A') + copy)}" for copy in range(copies - 1))]
    return pl.concat(table.with_columns(pl.col(*names) + suffix) for suffix in suffixes).head(rows)


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("calls")
    arguments.add_argument("prices")
    arguments.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000])
    arguments.add_argument("--rows", type=int, default=62_000, help="0 leaves out `label` and the study")
    options = arguments.parse_args()
    source = pl.scan_parquet(Path(options.calls) / "*.parquet")
    print("| | calls | seconds | peak MB |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        calls, prices, output = (Path(name) / each for each in ("calls.parquet", "prices.parquet", "out"))
        if options.rows:
            repeated(source, options.rows, ["id", "ticker"]).sink_parquet(calls, row_group_size=512)
            repeated(pl.scan_parquet(options.prices), PRICES, ["ticker"]).sink_parquet(prices)
            show("`label`", options.rows, *next(run("label", calls, "--prices", prices)))
            empty = ["--store", Path(name) / "store"]
            start = run("study", calls, "--prices", prices, *empty, "-o", output, only_start=True)
            show("`study`, until it says what it will cost", options.rows, *next(start))
        for size in options.sizes:
            chosen = source.select("id").collect()["id"].sample(size, seed=0).to_list()
            source.filter(pl.col("id").is_in(chosen)).sink_parquet(calls, row_group_size=512)
            epoch, whole = run(
                "train", calls, "--prices", options.prices, "--epochs", 1, "-o", output, "--overwrite"
            )
            show("an epoch, with its validation", size, float(re.search(r"(\d+) s", epoch[2])[1]), epoch[1])
            show("all of `train --epochs 1`", size, *whole)
            show("`predict`", size, *next(run("predict", calls, "--model", output)))


if __name__ == "__main__":
    main()
