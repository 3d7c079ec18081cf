"""What a job computes on."""

import json
import os
import platform
import queue
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

# They choose a library's back end, device or precision.
VARIABLES = re.compile(
    r"KERAS_BACKEND|JAX_(PLATFORM.*|ENABLE_X64)|XLA_FLAGS|TF_ENABLE_ONEDNN_OPTS|NVIDIA_TF32.*"
)
KERAS_DEFAULTS = {
    "backend": "tensorflow",
    "floatx": "float32",
    "epsilon": 1e-7,
    "image_data_format": "channels_last",
}


def gpus() -> list[str]:
    """Those that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    present = [str(number) for number in range(len(_gpu_models()))]
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(present))
    return [name for name in visible.replace(",", " ").split() if present and not name.startswith("-")]


@contextmanager
def own_gpu() -> Iterator[str | None]:
    """Waits until a GPU is free, and keeps it from this process's other threads. None if there is none."""
    if not (names := gpus()):
        yield None
        return
    free = _free_gpus.setdefault(tuple(names), _filled(names))
    name = free.get()
    try:
        yield name
    finally:
        free.put(name)


def computing_environment() -> str:
    """The processor, the GPUs and the settings that can change a score, though code and data stay the same."""
    processor, keras = [platform.machine()], dict(KERAS_DEFAULTS)
    with suppress(OSError):
        processor += re.findall(r"(?:model name|CPU part)\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1]
    with suppress(OSError, ValueError, TypeError, RuntimeError):
        home = Path(os.environ.get("KERAS_HOME") or Path.home() / ".keras")
        keras |= json.loads((home / "keras.json").read_bytes())
    variables = {name: value for name, value in os.environ.items() if VARIABLES.fullmatch(name)}
    keras["backend"] = variables.pop("KERAS_BACKEND", None) or keras["backend"]
    return json.dumps(
        [processor, sorted(set(_gpu_models())) if gpus() else [], keras, variables], sort_keys=True
    )


_free_gpus: dict[tuple[str, ...], queue.SimpleQueue[str]] = {}


def _filled(names: list[str]) -> queue.SimpleQueue[str]:
    free: queue.SimpleQueue[str] = queue.SimpleQueue()
    for name in names:
        free.put(name)
    return free


@cache
def _gpu_models() -> list[str]:
    """Asked of the driver's own program, since CUDA must not start in this process."""
    command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    try:
        return subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=30
        ).stdout.splitlines()
    except (OSError, subprocess.SubprocessError):
        return []
