"""Progress bars and messages, on standard error."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

Item = TypeVar("Item")

console = Console(stderr=True)
log = logging.getLogger("finflag")

SECONDS_BETWEEN_LINES = 30


def track(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """Show a bar with the time left; where there is no terminal, log a line now and then."""
    if console.is_terminal or console.is_jupyter:
        columns = *Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            yield from bar.track(items, total, description=description)
        return
    last_time, last_done = time.monotonic(), 0
    for done, item in enumerate(items, 1):
        yield item
        if (seconds := time.monotonic() - last_time) > SECONDS_BETWEEN_LINES:
            minutes = (total - done) * seconds / (done - last_done) / 60
            log.info("%s: %d of %d, %.1f min left", description, done, total, minutes)
            last_time, last_done = time.monotonic(), done
