"""Where a plugin's code runs. A worker keeps one object, its host, and calls functions of it."""

import os
import pickle
import signal
import socket
import sys
import threading
import traceback
import weakref
from bdb import BdbQuit
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NoReturn, Protocol, TypeVar

from ...core.errors import BadInput
from ...store.scratch import new_temporary_path
from ..pickling import send
from ..plugin_errors import printing_to_stderr
from .calls import Failure, Surroundings
from .server import environment, request_worker

Value = TypeVar("Value")

START_UP_SECONDS = 20  # on top of the first call's timeout, for imports and compilation
MOST_SECONDS = 10**7  # a socket takes no endless timeout
ONE_OWNER = (
    "A fitted model serves the process that made it. Save it, and call harness.load_model in each process."
)


class Worker(Protocol):
    def call(self, function: Callable[..., Value], *arguments: Any, timeout: float) -> Value | Failure:
        """`function(host, *arguments)`."""

    def close(self) -> None: ...


class ProcessWorker:
    """A fresh process with no listening port. It ends when this object or this process does."""

    def __init__(self, make_host: Callable[[], Any], threads: int = 1, gpu: str | None = None) -> None:
        (self.channel, their_channel), (self.status, their_status) = socket.socketpair(), socket.socketpair()
        self.stream, self.lock = self.channel.makefile("rwb"), threading.Lock()
        weakref.finalize(self, _close_all, self.stream, self.channel, self.status)
        self.owner, temporary = os.getpid(), new_temporary_path()
        self.status.sendall(bytes(temporary))
        with their_channel, their_status:
            request_worker(their_channel.fileno(), their_status.fileno())
        variables = (
            environment(threads) | {"TMPDIR": str(temporary)} | ({"CUDA_VISIBLE_DEVICES": gpu} if gpu else {})
        )
        self.opening = [(Surroundings(str(Path.cwd()), variables, threads), make_host)]

    def __reduce__(self) -> NoReturn:
        raise BadInput(ONE_OWNER)

    def call(self, function: Callable[..., Value], *arguments: Any, timeout: float) -> Value | Failure:
        if os.getpid() != self.owner:  # after a fork, two callers would read each other's answers
            raise BadInput(ONE_OWNER)
        with self.lock:
            opening, self.opening = self.opening, []
            self.channel.settimeout(min(timeout + START_UP_SECONDS * len(opening), MOST_SECONDS))
            try:
                for message in [*opening, (function, arguments)]:
                    send(message, self.stream)
                return pickle.load(self.stream)
            except TimeoutError:
                self.close()
                return Failure("timeout", f"a job took more than {timeout:g} seconds; raise --timeout")
            except (EOFError, OSError, pickle.UnpicklingError):
                return Failure("failed", self._ending())
            except BaseException:
                self.close()  # or the next call would get this one's answer
                self.channel.shutdown(socket.SHUT_RDWR)
                raise

    def close(self) -> None:
        """Safe from another thread: a call in progress then returns a `Failure`."""
        with suppress(OSError):
            self.status.shutdown(socket.SHUT_WR)

    def _ending(self) -> str:
        self.status.settimeout(START_UP_SECONDS)
        try:
            code = int(self.status.recv(16))
        except (OSError, ValueError):
            return "its process has ended"
        if code >= 0:
            return f"the process exited with code {code}"
        hint = ", which often means that memory ran out" if -code == signal.SIGKILL else ""
        name = next((known.name for known in signal.Signals if known == -code), -code)
        return f"the process died of signal {name}{hint}"


class InProcessWorker:
    """For --debug: breakpoints stop, tracebacks are printed, and nothing is isolated or timed out."""

    def __init__(self, make_host: Callable[[], Any]) -> None:
        self.make_host, self.host = make_host, None

    def call(self, function: Callable[..., Value], *arguments: Any, timeout: float) -> Value | Failure:
        try:
            with printing_to_stderr():
                self.host = self.make_host() if self.host is None else self.host
                return function(self.host, *arguments)
        except BdbQuit:
            raise KeyboardInterrupt from None
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            vars(sys).update(
                last_exc=error, last_value=error, last_traceback=error.__traceback__
            )  # for pdb.pm()
            return Failure.of(error)

    def close(self) -> None:
        self.host = None


def _close_all(*ends: Any) -> None:
    with suppress(OSError), ExitStack() as stack:
        for end in ends:
            stack.callback(end.close)
