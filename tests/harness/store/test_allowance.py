"""A host with 64 cores and 256 GiB free, on which this process holds 100 MiB."""

import os
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from harness.store import allowance

MIB, GIB = 2**20, 2**30
V1, V2 = "4:memory:/job/step\n2:cpu,cpuacct:/job/step\n1:name=systemd:/\n", "0::/job/step\n"


@pytest.fixture(autouse=True)
def host(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=256 * GIB))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=100 * MIB))
    monkeypatch.setattr(allowance, "CGROUPS", Path("cgroups"))
    monkeypatch.setattr(allowance, "MEMBERSHIP", Path("membership"))
    for variable in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(variable)


def cgroups(membership, files):
    Path("membership").write_text(membership)
    for name, content in files.items():
        path = Path("cgroups", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")


def test_with_no_control_groups_the_host_is_the_limit():
    assert (allowance.cores(), allowance.memory()) == (64, 256 * GIB)


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        (V2, {"job/step/cpu.max": "max 100000"}, 64),
        (V2, {"job/step/cpu.max": "250000 100000"}, 3),
        (V2, {"job/step/cpu.max": "10000 100000"}, 1),
        (V2, {"job/step/cpu.max": "800000 100000", "job/cpu.max": "200000 100000"}, 2),
        (V2, {"other/cpu.max": "100000 100000"}, 64),
        (V1, {"cpu,cpuacct/job/cpu.cfs_quota_us": -1, "cpu,cpuacct/job/cpu.cfs_period_us": 100000}, 64),
        # A container sees its own group at the root, under whatever name it is listed.
        (V1, {"cpu,cpuacct/cpu.cfs_quota_us": 200000, "cpu,cpuacct/cpu.cfs_period_us": 50000}, 4),
    ],
)
def test_the_tightest_quota_above_this_process_gives_its_cores(membership, files, cores):
    cgroups(membership, files)
    assert allowance.cores() == cores


@pytest.mark.parametrize(
    ("membership", "files", "free"),
    [
        (V2, {"job/step/memory.max": "max"}, 256 * GIB),
        (V2, {"job/step/memory.max": 8 * GIB, "job/memory.max": 4 * GIB}, 4 * GIB),
        (V2, {"job/memory.max": "max", "job/memory.high": 2 * GIB}, 2 * GIB),
        (V2, {"memory.max": 4 * GIB, "memory.stat": f"anon {GIB}\nfile {3 * GIB}"}, 3 * GIB),
        (V2, {"memory.high": GIB, "memory.stat": f"anon {2 * GIB}"}, 0),
        (V1, {"memory/job/memory.limit_in_bytes": 9223372036854771712}, 256 * GIB),
        (
            V1,
            {"memory/memory.limit_in_bytes": 4 * GIB, "memory/memory.stat": f"rss 1\ntotal_rss {GIB}"},
            3 * GIB,
        ),
    ],
)
def test_free_memory_is_the_tightest_limit_less_what_its_group_holds(membership, files, free):
    cgroups(membership, files)
    assert allowance.memory() == free


@pytest.mark.parametrize(
    ("variables", "cores", "free"),
    [
        ({"CPUS_PER_TASK": "4", "CPUS_ON_NODE": "16", "MEM_PER_CPU": "1000"}, 4, 3900 * MIB),
        ({"CPUS_ON_NODE": "16", "MEM_PER_NODE": "2048"}, 16, 1948 * MIB),
        ({"CPUS_PER_TASK": "", "MEM_PER_NODE": "0"}, 64, 256 * GIB),  # --mem=0 asks for the whole node
    ],
)
def test_slurms_grant_holds_without_a_control_group(monkeypatch, variables, cores, free):
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert (allowance.cores(), allowance.memory()) == (cores, free)
