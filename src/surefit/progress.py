"""A progress bar on standard error, for jobs that turn out to be long, and on a terminal only."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_PATIENCE_SECONDS = 1.0


@contextmanager
def progress(title: str, total: float | None) -> Iterator[Callable[[float, str], None]]:
    """Gives `report(done, remark)`."""
    due = time.monotonic() + _PATIENCE_SECONDS
    bars: list[Any] = []

    def report(done: float, remark: str = "") -> None:
        if not bars and time.monotonic() > due and sys.stderr and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bars.append(stack.enter_context(bar))
            bar.add_task(title, total=total)
        for bar in bars:
            bar.update(0, completed=done, description=f"{title} {remark}")

    with ExitStack() as stack:
        yield report
