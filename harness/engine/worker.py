"""A child process that runs functions for its parent, and takes the blame for whatever they do.

It has one thread for arithmetic, no listening port, and a process group of its own, which is killed when the
parent closes it or dies. Its standard output goes to standard error.
"""

import logging
import os
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import Any, Literal, TypeVar

from ..core.errors import one_line
from .reaper import Reaper

Value = TypeVar("Value")

THREADS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in THREADS},
    "VECLIB_MAXIMUM_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",  # what n_jobs=-1 means
    "PYTHONHASHSEED": "0",  # the order of a set must not differ between workers
    "PYTHONUNBUFFERED": "1",
    "PYTHONSAFEPATH": "1",
}


@dataclass(frozen=True)
class Failure:
    status: Literal["failed", "timeout"]
    cause: str
    traceback: str = ""
    kind: str = ""  # the name of the exception's class


class Worker:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
                env={
                    **os.environ,
                    **ENVIRONMENT,
                    "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
                },
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.reaper = Reaper("kill", "-s", "KILL", "--", f"-{self.process.pid}")

    def call(self, function: Callable[..., Value], *arguments: Any, timeout: float) -> Value | Failure:
        """After a `Failure` the worker is in an unknown state, and must be closed."""
        try:
            self.connection.send((function, arguments))
            if not self.connection.poll(min(timeout, 2e6)):  # poll counts milliseconds in 32 bits
                return Failure("timeout", f"no result after {timeout:g} seconds")
            return self.connection.recv()
        except (EOFError, OSError):
            code = self.process.wait()
        if code >= 0:
            return Failure("failed", f"the process exited with code {code}")
        hint = ", which often means that memory ran out" if -code == signal.SIGKILL else ""
        return Failure("failed", f"the process died of signal {signal.Signals(-code).name}{hint}")

    def close(self) -> None:
        """Safe from another thread: a call in progress then returns a `Failure`."""
        self.reaper.reap()
        self.process.kill()
        self.process.wait()


def serve(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    connection = Connection(descriptor)
    os.register_at_fork(after_in_child=connection.close)  # or a forked child would hide this process's death
    logging.getLogger("harness").addHandler(logging.NullHandler())  # the parent has given the same warnings
    while True:
        try:
            function, arguments = connection.recv()
        except EOFError:
            return
        try:
            connection.send(function(*arguments))
        except BaseException as error:
            connection.send(Failure("failed", one_line(error), traceback.format_exc(), type(error).__name__))
