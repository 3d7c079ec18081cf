from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import Dataset, Metric
from runs import TOYS


@pytest.mark.parametrize(
    ("method", "reason"),
    [
        ("normalises", "depends on who else is in the batch"),
        ("unseeded", "same seed gave different scores"),
        ("reversed", "scores are reversed"),
        ("constant", "did not learn"),
        ("positional", "other positions"),
        ("needs-age", "NaN"),
        ("mutates", "change its input"),
        ("flat", "wrong shape"),
        ("segfaults", "SIGSEGV"),
    ],
)
def test_a_faulty_method_is_rejected_for_the_right_reason_alone(method, reason):
    [problem] = harness.check(method, plugin=TOYS).problems
    assert reason in problem


@pytest.mark.parametrize(
    ("scores", "weight", "reason"),
    [("log-odds", None, ""), ("log-odds", "balanced", "mean risk of"), ("risk", None, "outside 0 to 1")],
)
def test_what_a_method_says_of_its_scores_is_tested(scores, weight, reason):
    from sklearn.linear_model import LogisticRegression

    model = harness.sklearn_model(LogisticRegression(C=0.001, class_weight=weight))
    method = harness.Method("mine", lambda seed: deepcopy(model), scores=scores)
    problems = harness.check(method, debug=True).problems
    assert [reason in problem for problem in problems] == [True] * bool(reason)


def test_a_method_that_scales_values_on_the_batch_is_rejected():
    def spread(histories):
        value = np.nan_to_num(histories.value)
        return np.bincount(histories.row, value - value.sum() / max(len(value), 1), len(histories))

    def build(seed):
        from sklearn.linear_model import LogisticRegression

        return harness.sklearn_model(LogisticRegression(max_iter=1000), harness.Measures(spread))

    [problem] = harness.check(harness.Method("mine", build, floor=True), debug=True).problems
    assert "the values of others" in problem


def test_the_command_exits_1_on_a_broken_rule(cli):
    assert cli("check", "means", "--plugin", TOYS)[0] == 0
    code, out, _ = cli("check", "reversed", "--plugin", TOYS)
    assert (code, out.count("FAILED")) == (1, 1)


def test_a_dataset_that_ignores_its_seed_is_rejected():
    def load(seed):
        import random

        import toys

        return toys.load(random.getrandbits(30))

    [problem] = harness.check(Dataset("restless", load)).problems
    assert "same seed gave different cohorts" in problem


def test_a_metric_that_points_the_wrong_way_is_rejected():
    metric = Metric("errors", lambda fold: (fold.decisions != fold.labels).mean(), applies="one")
    assert harness.check(metric).problems == ["reversed scores did better; should higher_is_better be False?"]


def test_a_librarys_error_is_shown_with_its_cause_and_the_plugins_own_line():
    Path("mine.py").write_text(
        "import json\n"
        "from harness import Method, hookimpl\n"
        "def build(seed):\n"
        "    try:\n"
        "        json.loads('{')\n"
        "    except ValueError as error:\n"
        "        raise RuntimeError('Graph execution error:' + ' in a frame' * 99 + ' the shapes differ') from error\n"
        "@hookimpl\n"
        "def harness_methods(): return [Method('mine', build)]\n"
    )
    [problem] = harness.check("mine", plugin="mine.py").problems
    assert "the shapes differ, from JSONDecodeError: Expecting property name" in problem
    assert problem.endswith("(mine.py, line 5: json.loads('{'))")
