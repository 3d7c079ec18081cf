"""A process that has loaded the common libraries and no plugin, and forks a fresh worker on request.

multiprocessing's own fork server would import the caller's script again, could not set the libraries' threads
before they load, and would leave a worker running when its parent is killed.
"""

import atexit
import gc
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.reduction import recvfds, sendfds
from pathlib import Path

THREAD_COUNTS = (
    *(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")),
    "VECLIB_MAXIMUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
    "LOKY_MAX_CPU_COUNT",  # what n_jobs=-1 means
)
DEFAULTS = {
    "OMP_WAIT_POLICY": "PASSIVE"
}  # threads that spin make LightGBM tens of times slower beside other work
FIXED = {
    "PYTHONHASHSEED": "0",  # the order of a set must not differ between workers
    "PYTHONUNBUFFERED": "1",
    "PYTHONSAFEPATH": "1",
    "JE_ARROW_MALLOC_CONF": "background_thread:false",  # scikit-learn loads pandas, and that loads Arrow
}
# None of these starts a thread. TensorFlow and CUDA would, and do not survive a fork.
PRELOADED = (
    "harness.engine.executors.slots",
    "harness.features.adapters",
    "harness.features.grid",
    "harness.features.sequences",
    "harness.features.tensor",
    "harness.codes.roll_ups",
    "sklearn.naive_bayes",
    "sklearn.tree",
)

_lock = threading.Lock()
_running: list[tuple[subprocess.Popen[bytes], socket.socket]] = []


def environment(threads: int) -> dict[str, str]:
    """This process's variables as they are now, for a worker with so many threads."""
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    return {
        **DEFAULTS,
        **os.environ,
        **dict.fromkeys(THREAD_COUNTS, str(threads)),
        **FIXED,
        "PYTHONPATH": path,
    }


def start_server() -> socket.socket:
    """Returns at once. One server lasts as long as this process, so a command may start it early."""
    with _lock:
        if not _running or _running[-1][0].poll() is not None:
            ours, theirs = socket.socketpair()
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
                    env=environment(threads=1),
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            _running.append((process, ours))
        return _running[-1][1]


def request_worker(channel: int, status: int) -> None:
    """The worker answers calls on `channel`, and is killed when `status` closes.

    On `status` go the name of its temporary folder, and later its exit code.
    """
    requests = start_server()
    with _lock:
        sendfds(requests, [channel, status, 2])


@atexit.register
def _stop() -> None:
    for process, requests in _running:
        requests.close()
        process.kill()
        process.wait()


def serve(descriptor: int) -> None:
    requests = socket.socket(fileno=descriptor)
    if (
        sys.platform == "linux"
    ):  # elsewhere only a bare interpreter is safe to fork, so workers load their own
        with suppress(Exception):  # the worker that needs the library will say what is wrong with it
            _preload()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        while descriptors := recvfds(requests, 3):
            if not os.fork():
                try:
                    requests.close()
                    _supervise(descriptors)
                finally:
                    os._exit(0)
            for one in descriptors:
                os.close(one)


def _preload() -> None:
    gc.disable()  # imports make no garbage, but would be searched for it again and again
    for module in PRELOADED:
        import_module(module)
    import_module("pydantic").Field(ge=1)  # it loads its parts on first use
    import_module("numba.core.registry").cpu_target.target_context.refresh()  # as loading any kernel would


def _supervise(descriptors: Sequence[int]) -> None:
    """The worker gets a process group of its own, and a folder, so that whatever it starts or leaves goes with it."""
    channel, status, output = descriptors
    temporary = Path(os.fsdecode(os.read(status, 4096)))
    with suppress(OSError):  # a model can score on a disk that is read-only
        temporary.mkdir(0o700)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if not (worker := os.fork()):
        os.close(status)
        os.setpgid(0, 0)
        os.set_inheritable(channel, False)
        for stream in (1, 2):
            os.dup2(output, stream)
        gc.enable()
        import_module("harness.engine.executors.calls").answer_calls(socket.socket(fileno=channel))
        return
    os.close(channel)
    with suppress(OSError):
        os.setpgid(worker, worker)

    def kill_group() -> None:
        with suppress(OSError):
            os.killpg(worker, signal.SIGKILL)

    def wait_for_parent() -> None:
        with suppress(OSError):
            os.read(status, 1)
        kill_group()

    threading.Thread(target=wait_for_parent, daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    kill_group()
    shutil.rmtree(temporary, ignore_errors=True)
    os.write(status, b"%d" % code)
