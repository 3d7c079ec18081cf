import pytest

from harness.analysis.gate import Limits, judge
from harness.results.baseline import Mark


@pytest.mark.parametrize(
    ("value", "was", "now", "problems"),
    [
        (0.78, 10, 10, []),
        (0.779, 10, 10, ["quality"]),
        (0.85, 10, 10, []),
        (0.851, 10, 10, ["quality"]),
        (0.8, 100, 199, []),
        (0.8, 100, 200, ["runtime"]),
        (0.8, 1, 5, []),  # five times slower, but by 0.4 seconds
        (0.8, 1, 7, ["runtime"]),
        (None, 10, None, ["run"]),
    ],
)
def test_the_limits_hold_on_both_sides(value, was, now, problems):
    before = Mark(dataset="d", method="m", metric="auroc", value=0.8, runtime=was)
    today = before.but(value=value, runtime=now)
    assert list(judge(before, today, 0.1, Limits()).problems) == problems
