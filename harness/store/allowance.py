"""The cores and the memory that this process may use, which in a container or under Slurm are not the host's."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def cores() -> int:
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    limits += _slurm("SLURM_CPUS_PER_TASK") or _slurm("SLURM_CPUS_ON_NODE")
    for folder in _cgroups("cpu"):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # "max" is no limit, and so is -1
                quota, period = map(int, " ".join((folder / name).read_text() for name in files).split())
                limits += [math.ceil(quota / period)] * (quota > 0)
    return min(limits)


def memory() -> int:
    """Bytes that are free for this process and its children to take."""
    granted = _slurm("SLURM_MEM_PER_NODE") or [each * cores() for each in _slurm("SLURM_MEM_PER_CPU")]
    own = psutil.Process().memory_info().rss
    free = [psutil.virtual_memory().available, *(megabytes * 2**20 - own for megabytes in granted)]
    for folder in _cgroups("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                free.append(int((folder / name).read_text()) - _held(folder))
    return max(min(free), 0)


def _held(cgroup: Path) -> int:
    """Bytes that a group's processes hold, without the cached files, which give way."""
    with suppress(OSError):
        if found := re.search(r"(?m)^(?:anon|total_rss) (\d+)", (cgroup / "memory.stat").read_text()):
            return int(found[1])
    return 0


def _slurm(variable: str) -> list[int]:
    value = os.environ.get(variable, "")
    return [int(value)] if value.isdecimal() and int(value) else []


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's control group and those above it, under either version. Each may set a limit."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                inside = Path(group.lstrip("/"))
                yield from (CGROUPS / controllers / folder for folder in (inside, *inside.parents))
