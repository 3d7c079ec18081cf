"""A fixed piece of work, timed to learn how fast this machine is today. Baselines depend on it: never change it."""

import time
from contextlib import closing
from functools import partial

import numpy as np

from ..core.errors import MethodFailed
from .executors.calls import Failure
from .executors.workers import ProcessWorker


def workload_seconds() -> float:
    """In a worker, so with a job's thread budget."""
    with closing(ProcessWorker(partial(np.random.default_rng, 0))) as worker:
        seconds = worker.call(_best_time, timeout=300)
    if isinstance(seconds, Failure):
        raise MethodFailed(f"The fixed workload could not be timed: {seconds.cause}")
    return seconds


def _best_time(random: np.random.Generator) -> float:
    """The interpreter, matrix products and scattered memory reads: what methods spend their time on."""
    matrix, values = random.random((400, 400), np.float32), random.random(1_000_000)
    order = random.permutation(len(values))
    times = []
    for _ in range(9):
        start = time.perf_counter()
        sum(number * number % 7 for number in range(300_000))
        for _ in range(10):
            matrix @ matrix
        for _ in range(4):
            np.cumsum(values[order])
        times.append(time.perf_counter() - start)
    return min(times)
