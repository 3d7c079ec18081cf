"""Every plot is described as a `Chart`, and drawn by `export`. Only that and `preload` import matplotlib."""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Literal

from .chart import Chart
from .svg import for_the_web

_IN_USE = threading.Lock()  # matplotlib's settings and its log belong to the whole process


def preload() -> None:
    """Imports matplotlib and its list of fonts. It draws nothing and sets no style, so any thread may call it."""
    with _matplotlib():
        pass


def export(chart: Chart, form: Literal["svg", "pdf"], key: str = "") -> bytes:
    """The same chart gives the same bytes. SVGs with different keys share no id, so one page can hold them."""
    with _matplotlib():
        from .drawing import drawn

        content = drawn(chart, form, key)
    return for_the_web(content, f"{chart.title}. {chart.subtitle}") if form == "svg" else content


@contextmanager
def _matplotlib() -> Iterator[None]:
    """Without the warnings that it logs for a read-only home, a slow font cache or a faulty matplotlibrc."""
    log = logging.getLogger("matplotlib")
    with _IN_USE:
        level = log.level
        log.setLevel(logging.ERROR)
        try:
            # A notebook hands down its backend, and the import fails where that is not installed.
            if "matplotlib" not in sys.modules and (backend := os.environ.pop("MPLBACKEND", None)):
                settings, os.environ["MPLBACKEND"] = import_module("matplotlib").rcParams, backend
                with suppress(ValueError):
                    settings["backend"] = backend
            import_module(".drawing", __name__)
            yield
        finally:
            log.setLevel(level)
