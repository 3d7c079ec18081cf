from pathlib import Path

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
