"""Progress bars and messages, on standard error."""

import logging
import time
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

console = Console(stderr=True)
log = logging.getLogger("finflag")

SECONDS_BETWEEN_LINES = 30


def span(seconds: float) -> str:
    """A length of time, for people.

    >>> span(45), span(600), span(9000)
    ('45 s', '10 min', '2.5 h')
    """
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def track[Item](items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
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
            left = (total - done) * seconds / (done - last_done)
            log.info("%s: %d of %d, %s left", description, done, total, span(left))
            last_time, last_done = time.monotonic(), done
