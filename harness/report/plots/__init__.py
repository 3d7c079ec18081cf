"""Every plot is described as a `Chart`, and drawn by matplotlib in a process of its own.

There it can load while the jobs run and draw on every core, and it neither reads nor changes the caller's settings.
"""

import logging
import math
import os
import sys
from collections.abc import Mapping
from functools import cache
from typing import Any

from ...core.errors import MethodFailed
from ...engine.executors.calls import Failure
from ...engine.executors.workers import ProcessWorker
from ...store import allowance
from .chart import Chart

FORMS = ("svg", "pdf")


def preload() -> None:
    export({})


def export(charts: Mapping[str, Chart]) -> dict[str, bytes]:
    """`NAME.svg` and `NAME.pdf` for each name. The same chart gives the same bytes, and no two SVGs share an id."""

    def attempt() -> dict[str, bytes] | Failure:
        return _worker(os.getpid()).call(_export, dict(charts), allowance.cores(), timeout=math.inf)

    if isinstance(files := attempt(), Failure):  # the worker may have ended since it was last used
        _worker.cache_clear()
        files = attempt()
    if isinstance(files, Failure):
        raise MethodFailed(f"The plots cannot be drawn: {files.cause}")
    return files


@cache
def _worker(parent: int) -> ProcessWorker:
    return ProcessWorker(_load_drawing)


def _load_drawing() -> Any:
    """Without the warnings for a read-only home, a slow font cache or a faulty matplotlibrc."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(1, 2)
    logging.disable()
    os.environ.pop("MPLBACKEND", None)  # a notebook hands down its own
    from . import drawing

    return drawing.drawn


def _export(drawn: Any, charts: dict[str, Chart], cores: int) -> dict[str, bytes]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    if min(cores, len(charts)) > 1 and sys.platform == "linux":
        with ProcessPoolExecutor(min(cores, len(charts)), get_context("fork")) as pool:
            parts = list(pool.map(drawn, charts.values(), charts))
    else:
        parts = list(map(drawn, charts.values(), charts))
    return {name: content for part in parts for name, content in part.items()}
