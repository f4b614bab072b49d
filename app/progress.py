"""Progress bars on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

Advance = Callable[[float, float], None]
LOG_SECONDS = 30


@contextmanager
def progress_bar(title: str, shown: bool) -> Iterator[Advance]:
    """Yield a function to call with how much is done, and of how much. A log file gets a line now and then."""
    console = Console(stderr=True, markup=False, highlight=False)
    live = console.is_interactive or console.is_jupyter
    columns = TextColumn(title, markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "left"
    bar = Progress(
        *columns,
        console=console,
        transient=True,
        disable=not (shown and live),
        refresh_per_second=4,
        redirect_stdout=False,
        speed_estimate_period=3600,
    )
    task = bar.add_task(title, total=None)
    started = logged = time.monotonic()

    def advance(done: float, total: float) -> None:
        nonlocal logged
        bar.update(task, completed=done, total=total)
        now = time.monotonic()
        if shown and not live and done and now - logged > LOG_SECONDS:
            logged = now
            left = timedelta(seconds=round((now - started) * (total - done) / done))
            console.print(f"{title}: {done / total:.0%}, {left} left")

    with bar:
        yield advance
