"""Work on many sentences: in batches of like length, a thread a core."""

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from finflag.devices import CPU

WORDS_A_BATCH, WORDS_TO_FILL_A_GPU = 640, 4096


def length_batches(lengths: Sequence[float], words: int) -> list[list[int]]:
    """Positions grouped so that each padded batch holds about ``words`` words, the longest first."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if not batches or (len(batches[-1]) + 1) * lengths[batches[-1][0]] > words:
            batches.append([])
        batches[-1].append(index)
    return batches


@contextmanager
def thread_a_core() -> Iterator[ThreadPoolExecutor]:
    """A pool as wide as torch's own, whose threads each run torch and NumPy on one core."""
    cores = torch.get_num_threads()
    pool = ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,))
    # The work makes many small objects, and each full collection would stop every thread to walk torch's own.
    freezing = not gc.get_freeze_count()
    if freezing:
        gc.freeze()
    try:
        with threadpool_limits(1, "blas"):
            yield pool
    finally:
        if freezing:
            gc.unfreeze()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


def map_sentences[Result](
    pool: ThreadPoolExecutor,
    work: Callable[[list[list[str]]], list[Result]],
    sentences: Sequence[list[str]],
    device: torch.device = CPU,
) -> Callable[[], list[Result]]:
    """Start ``work`` on the sentences. The returned function waits for the results, in the given order."""
    size = WORDS_A_BATCH if device.type == "cpu" else WORDS_TO_FILL_A_GPU
    batches = length_batches([len(words) for words in sentences], size)
    futures = [pool.submit(work, [sentences[index] for index in batch]) for batch in batches]

    def wait() -> list[Result]:
        results: dict[int, Result] = {}
        for batch, future in zip(batches, futures, strict=True):
            results.update(zip(batch, future.result(), strict=True))
        return [results[index] for index in range(len(sentences))]

    return wait
