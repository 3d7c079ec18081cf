"""The processor time of every interval and test of one dataset."""

import time
from dataclasses import replace

import numpy as np
import pytest

from harness.analysis.leaderboard import measured_methods
from harness.analysis.subgroups import by_subgroup

from .simulated_comparisons import METRICS, Setting

LARGE = Setting("large", methods=22, rankings=("brier",), patients=100_000, features=4, cases=(0.2,))
MANY = replace(LARGE, rankings=("recall@5",), features=39, cases=tuple(np.geomspace(0.003, 0.1, 39)))
CASES = {
    "16 methods, 1,000 patients": (replace(LARGE, methods=15, patients=1000), False, 0.1),
    "23 methods, 100,000 patients": (LARGE, False, 10),
    "with a plugin's metric": (LARGE, True, 10),
    "holdout": (replace(LARGE, protocol="holdout"), False, 10),
    "39 targets": (MANY, False, 20),
    "39 targets, holdout": (replace(MANY, protocol="holdout"), False, 10),
}


@pytest.mark.parametrize("name", CASES)
def test_the_time_of_all_statistics(name, capsys):
    setting, plugin, limit = CASES[name]
    evaluation = setting(seed=0)
    applies = ("any", "one" if len(setting.cases) == 1 else "several")
    metrics = [one for one in METRICS.values() if one.applies in applies and (plugin or one.influence)]
    evaluation = replace(evaluation, metrics=metrics)
    seconds = []
    for step in (lambda: measured_methods(evaluation, seed=0), lambda: by_subgroup(evaluation)):
        start = time.process_time()
        step()
        seconds.append(time.process_time() - start)
    with capsys.disabled():
        print(f"\n{name}: leaderboard {seconds[0]:.3g} s, subgroups {seconds[1]:.3g} s")
    assert seconds[0] < limit
