"""How much time and disk a corpus's preparation will take, from a sample of it."""

import random
import shutil
import time
from collections.abc import Sequence

from finflag.documents.call import Call
from finflag.documents.omissions import read_each
from finflag.errors import StorageError
from finflag.graphs.preparation import Preparer
from finflag.progress import log, span
from finflag.team import team

SAMPLED = 24
_PREPARED = 4
_SPARE_BYTES = 200e6  # for checkpoints and results


def forecast(preparer: Preparer, calls: Sequence[Call]) -> int:
    """Say what the calls that the store lacks will cost, and refuse if the disk cannot hold them.

    The pace is measured by preparing a few. Returns how many.
    """
    if len(calls) <= SAMPLED or not team().leads:
        return 0
    preparer.store.sweep()
    sample = [document for _, document in read_each(random.Random(0).sample(calls, SAMPLED), [])]
    missing = [document for document in sample if not preparer.store.path(preparer.key(document)).exists()]
    if len(missing) < 2:
        return 0
    list(preparer.prepare(missing[:1]))  # Loading the encoder is no part of the pace.
    trial, started = missing[1 : 1 + _PREPARED], time.monotonic()
    written = sum(preparer.store.path(each.key).stat().st_size for each in preparer.prepare(trial))
    scale = (
        sum(len(each.text) for each in missing) / sum(len(each.text) for each in trial) * len(calls) / SAMPLED
    )
    seconds, needed = (time.monotonic() - started) * scale, written * scale
    free = shutil.disk_usage(preparer.store.folder).free
    if needed + _SPARE_BYTES > free:
        raise StorageError(
            f"{preparer.store.folder}: preparing needs about {_size(needed + _SPARE_BYTES)}, and the disk "
            f"has {_size(free)} free; give --store a folder on a larger one"
        )
    line = "About %d documents to prepare: %s at one process's pace, and %s of the %s free in %s"
    count = len(calls) * len(missing) / SAMPLED
    log.info(line, count, span(seconds), _size(needed), _size(free), preparer.store.folder)
    return 1 + len(trial)


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"
