import pytest

from harness.analysis.gate import judge
from harness.results.baseline import GateLimits, Mark

BEFORE = Mark(
    dataset="d",
    method="m",
    metric="auroc",
    metrics={"auroc": 0.8, "brier": 0.18, "sensitivity+specificity": 1.4, "ppv": 0.5},
    lower_is_better=["brier"],
    costs={"fit": 100, "predict": 1, "memory": 300},
)


def problems(before=BEFORE, limits=GateLimits(), **changed):  # noqa: B008
    parts = {"metrics": before.metrics, "costs": before.costs}
    now = before.but(
        **{part: {key: changed.get(key, old[key]) for key in old} for part, old in parts.items()}
    )
    return list(judge(before, now, now, 0.1, limits).problems)


@pytest.mark.parametrize(
    ("name", "passes", "fails", "kind"),
    [
        ("auroc", 0.78, 0.779, "quality"),
        ("auroc", 0.85, 0.851, "quality"),
        ("auroc", 0.8, None, "run"),
        ("brier", 0.2, 0.201, "quality"),
        ("brier", 0, None, "quality"),
        ("sensitivity+specificity", 1.3, 1.299, "quality"),
        ("fit", 199, 200, "runtime"),
        ("predict", 1.99, 2, "runtime"),
        ("memory", 449, 450, "memory"),
    ],
)
def test_the_limits_hold_on_both_sides(name, passes, fails, kind):
    assert (problems(**{name: passes}), problems(**{name: fails})) == ([], [kind])


@pytest.mark.parametrize(
    ("name", "was", "passes", "fails"),
    [("fit", 1, 5, 7), ("predict", 0.05, 0.25, 0.35), ("memory", 50, 150, 151)],
)
def test_a_large_factor_on_a_small_cost_is_noise(name, was, passes, fails):
    before = BEFORE.but(costs={name: was})
    assert (bool(problems(before, **{name: passes})), bool(problems(before, **{name: fails}))) == (
        False,
        True,
    )


def test_a_limit_guards_another_metric_and_loosens_a_default():
    limits = GateLimits(limit={"ppv": 0.01, "brier": 0.1})
    assert (problems(ppv=0.4), problems(limits=limits, ppv=0.4)) == ([], ["quality"])
    assert problems(limits=limits, brier=0.25) == []


def test_a_ranking_metric_may_be_one_that_should_fall():
    before = BEFORE.but(metric="brier")
    assert [bool(problems(before, brier=value)) for value in (0.12, 0.14, 0.21)] == [True, False, True]


def test_a_metric_that_is_best_at_one_may_move_towards_it_from_either_side():
    before = BEFORE.but(metrics={"auroc": 0.8, "slope": 1.2}, ideals={"slope": 1})
    failed = [
        bool(problems(before, GateLimits(limit={"slope": 0.1}), slope=one)) for one in (1, 0.75, 0.65, 3)
    ]
    assert failed == [False, False, True, True]
