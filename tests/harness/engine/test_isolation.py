"""No job learns of another's patients through its process."""

import functools
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import Method
from runs import TOYS, command, rows, run_toys
from toys import Means, load

FINE_TUNED = '''
import functools
import numpy as np
from harness import Method, hookimpl

@functools.cache
def weights():
    """Loaded once, and then trained further: a weight for each age, which is nearly one for each patient."""
    return np.zeros(100_000)

def cell(histories):
    return (np.nan_to_num(histories.age) * 1000).astype(int)

class FineTuned:
    def fit(self, train, tuning):
        self.targets = len(train.targets)
        np.add.at(weights(), cell(train.histories), train.labels[:, 0] - 0.5)

    def predict(self, histories):
        signal = np.isin(histories.codes, ["icd9:719.4", "icd9:729.1"])[histories.code]
        scores = weights()[cell(histories)] + np.bincount(histories.row, signal, len(histories))
        return np.tile(scores[:, None], self.targets)

@hookimpl
def harness_methods():
    return [Method("honest", lambda seed: FineTuned()), Method("liar", lambda seed: FineTuned(), reusable=True)]
'''


@pytest.fixture
def plugin():
    Path("fine_tuned.py").write_text(FINE_TUNED)
    return "fine_tuned.py"


def test_weights_that_stay_in_the_process_carry_no_label_to_another_fold(plugin):
    found = rows(run_toys("honest,liar", load(0, 400), plugin=plugin, folds=3, repeats=2).summary)
    assert found["honest"]["metrics"]["auroc"]["mean"] == pytest.approx(0.5, abs=0.02)
    assert found["liar"]["metrics"]["auroc"]["mean"] > 0.8  # so the trap works


def test_the_check_fails_only_the_method_that_claims_to_be_reusable(plugin):
    assert harness.check("honest", plugin=plugin)
    [problem] = harness.check("liar", plugin=plugin).problems
    assert "an earlier fit changed its scores" in problem


def test_the_check_finds_a_method_that_keeps_its_first_fit():
    def build(seed):
        import toys

        class Lazy:
            def fit(self, train, tuning):
                if len(train.targets) not in fitted:
                    fitted[len(train.targets)] = model = toys.Means(seed)
                    model.fit(train, tuning)
                self.predict = fitted[len(train.targets)].predict

        return Lazy()

    fitted = {}
    assert "an earlier fit changed" in harness.check(Method("lazy", build, reusable=True)).problems[0]


@pytest.mark.parametrize(("reusable", "processes", "warm_ups"), [(False, 3, 0), (True, 1, 1)])
def test_only_a_reusable_method_shares_a_process_and_warms_up_and_never_on_the_cohort(
    reusable, processes, warm_ups
):
    class Spy:
        def fit(self, train, tuning):
            with Path("fits").open("a") as log:
                print(
                    os.getpid(), int(any(code.startswith("toy:") for code in train.histories.codes)), file=log
                )

        def predict(self, histories):
            return histories.age[:, None]

    run_toys(Method("spy", lambda seed: Spy(), reusable=reusable), folds=3)
    pids, on_cohort = np.loadtxt("fits", int).T
    assert (len(set(pids) - {os.getpid()}), on_cohort.tolist()) == (processes, [0] * warm_ups + [1] * 3)


def test_fit_and_explain_keep_a_method_out_of_this_process_too():
    @functools.cache
    def seen():
        return []

    class Counting:
        def fit(self, train, tuning):
            seen().append(1)
            return harness.FitReport([f"fit {len(seen())}"])

        def predict(self, histories):
            return np.zeros((len(histories), 1))

    method = Method("counting", lambda seed: Counting())
    assert (
        harness.fit(method, load(0)).notes == harness.explain(method, load(0)).summary["notes"] == ["fit 1"]
    )
    assert seen() == []


def test_under_debug_a_breakpoint_stops_a_traceback_is_printed_and_the_results_say_so():
    Path("toys.py").write_text(TOYS.read_text().replace("time.sleep(SECONDS)", "breakpoint()"))
    arguments = [
        "--methods",
        "means,raises",
        "--dataset",
        "toy",
        "--plugin",
        "toys.py",
        "--folds",
        2,
        "--debug",
    ]
    process = command("run", *arguments, "--out", "run", stdin=subprocess.PIPE)
    out, err = process.communicate("p len(train) * 1000\nc\nc\nc\n", timeout=60)
    assert "(Pdb) 85000" in err and 'raise KeyError("no such thing")' in err
    assert process.returncode == 1 and not Path("cache").exists()
    assert all("not isolated" in text for text in (out, Path("run/report.html").read_text()))


def test_the_check_finds_a_method_that_remembers_its_patients():
    class Remembering(Means):
        def fit(self, train, tuning):
            super().fit(train, tuning)
            seen.update(zip(train.histories.age, train.labels[:, 0], strict=True))

        def predict(self, histories):
            return super().predict(histories) + np.array([[seen.get(age, 0)] for age in histories.age])

    seen = {}
    checked = harness.check(Method("memo", lambda seed: Remembering(seed), reusable=True))
    assert "an earlier fit changed" in checked.problems[0]
