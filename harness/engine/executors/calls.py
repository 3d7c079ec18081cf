"""A worker's side of a call: it does what it is sent, and takes the blame for whatever that does."""

import importlib
import logging
import os
import pickle
import socket
import sys
import tempfile
import traceback
from dataclasses import dataclass
from typing import Literal, Self

from threadpoolctl import threadpool_limits

from ...core.errors import BadInput, MethodFailed, one_line
from ..jobs import BadParameter
from ..plugin_errors import located


@dataclass(frozen=True)
class Failure:
    status: Literal["failed", "timeout"]
    cause: str
    traceback: str = ""  # empty if the process has ended
    exception: str | None = None  # its class, if the message is a library's and so may quote the data
    refused: Literal["parameter", "data"] | None = None  # by a BadInput from build, or from later on

    @classmethod
    def of(cls, error: BaseException) -> Self:
        trace = "".join(traceback.format_exception(error))
        if isinstance(error, BadInput):
            return cls(
                "failed", one_line(error), trace, None, "parameter" if type(error) is BadParameter else "data"
            )
        if isinstance(error, MethodFailed):
            return cls("failed", one_line(error), trace)
        return cls("failed", located(error), trace, type(error).__name__)


@dataclass(frozen=True)
class Surroundings:
    """The parent's, which may have changed since the server started."""

    folder: str
    environment: dict[str, str]
    threads: int

    def adopt(self) -> None:
        os.chdir(self.folder)
        os.environ.clear()
        os.environ.update(self.environment)
        sys.path[:] = self.environment["PYTHONPATH"].split(os.pathsep)
        importlib.invalidate_caches()
        tempfile.tempdir = None
        if self.threads > 1:
            threadpool_limits(self.threads)


def answer_calls(channel: socket.socket) -> None:
    """First come the surroundings and a function that makes the host. Each call is then a function of that."""
    logging.getLogger("harness").addHandler(logging.NullHandler())  # the parent has given the same warnings
    stream, host = channel.makefile("rwb"), None
    surroundings, make_host = pickle.load(stream)
    surroundings.adopt()
    while True:
        try:
            function, arguments = pickle.load(stream)
            host = make_host() if host is None else host
            answer = function(host, *arguments)
        except BaseException as error:
            answer = Failure.of(error)
        pickle.dump(answer, stream, protocol=5)
        stream.flush()
        function = arguments = answer = None
