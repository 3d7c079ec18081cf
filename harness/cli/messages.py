"""Shows the package's log on standard error: INFO records are progress, the rest are messages."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

QUIET_SECONDS = 5  # between progress lines, where there is no terminal to draw a bar on


class Messages(logging.Handler):
    """A progress record may carry `extra={"done": 3, "total": 10}`."""

    def __init__(self, draws_bar: bool) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        super().__init__()
        self.draws_bar = draws_bar
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = (
            SpinnerColumn("line" if self.console.options.ascii_only else "dots"),
            BarColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
        )
        self.bar = Progress(*columns, console=self.console, transient=True, redirect_stdout=False)
        self.task = self.bar.add_task("")
        self.last_line = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.levelno > logging.INFO:
            self.console.print(f"warning: {text}")
        elif sys.stderr.isatty() and self.draws_bar:
            self.bar.tasks[0].total = getattr(record, "total", None)
            self.bar.update(self.task, description=text, completed=getattr(record, "done", 0))
            self.bar.start()
        elif time.monotonic() - self.last_line > QUIET_SECONDS:
            self.last_line = time.monotonic()
            self.console.print(text)

    def clear(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()


@contextmanager
def messages_on_stderr(draws_bar: bool) -> Iterator[None]:
    log, handler = logging.getLogger("harness"), Messages(draws_bar)
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        handler.clear()
        log.removeHandler(handler)
        log.setLevel(level)


def show(text: str, *, err: bool = False) -> None:
    """Prints a result, once the progress bar is out of the way."""
    for handler in logging.getLogger("harness").handlers:
        if isinstance(handler, Messages):
            handler.clear()
    print(text, file=sys.stderr if err else sys.stdout, flush=True)
