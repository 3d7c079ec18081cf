from itertools import combinations
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.report.page import intervals, scatter
from harness.report.page.cast import Cast
from harness.report.page.svg import Scale, decimal, width_of


def cast(scores, seconds):
    rows = [
        {
            "name": f"method-{place}",
            "status": "ok",
            "metrics": {"auroc": {"mean": score, "ci": [score - 0.02, score + 0.03]}},
            "fit_seconds": time,
            "predict_seconds": 0,
        }
        for place, (score, time) in enumerate(zip(scores, seconds, strict=True))
    ]
    dataset = {"name": "d", "simulated": False, "ceiling": None, "ranking_metric": "auroc", "methods": rows}
    figures = {"methods": {row["name"]: {"curves": {}, "subgroups": {}} for row in rows}}
    return Cast(dataset | {"reference": "method-1"}, figures)


def marks(plot, style):
    return [mark for mark in fromstring(plot.inline()) if style in mark.get("class").split()]


@given(st.floats(-10, 10), st.floats(0, 10))
def test_an_axis_spans_its_values_with_a_few_distinct_ticks(low, span):
    scale = Scale.over([low, low + round(span, 4)], 0, 100, decimal)
    assert -1e-6 <= scale(low) <= scale(low + round(span, 4)) <= 100 + 1e-6
    assert 2 <= len(set(scale.ticks.values())) == len(scale.ticks) <= 7


def test_a_dot_lies_where_the_axis_says():
    plot = intervals.leaderboard(cast([0.87, 0.74, 0.52], [1, 1, 1]))
    ticks = [(float(tick.get("x")), float(tick.text)) for tick in marks(plot, "tick")]
    read = np.interp([float(dot.get("cx")) for dot in marks(plot, "dot")], *zip(*ticks, strict=True))
    assert read == pytest.approx([0.87, 0.74, 0.52], abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_eighteen_names_beside_crowded_points_do_not_cover_each_other(seed):
    random = np.random.default_rng(seed)
    scores = sorted([*random.uniform(0.8, 0.86, 12), *random.uniform(0.5, 0.8, 6)], reverse=True)
    names = marks(scatter.quality_against_time(cast(scores, 10 ** random.uniform(-3, 1, 18))), "name")
    assert len(names) == 18

    def centre(name):
        ahead = {"name": 0.5, "name middle": 0, "name end": -0.5}[name.get("class")]
        return np.array([float(name.get("x")) + ahead * width_of(name.text), float(name.get("y"))])

    for one, other in combinations(names, 2):
        across, up = abs(centre(one) - centre(other))
        assert up > 12 or across > (width_of(one.text) + width_of(other.text)) / 2 - 4


def test_only_the_reference_and_the_best_three_others_stand_out():
    roles = [member.role for member in cast([0.9, 0.8, 0.7, 0.6, 0.5, 0.4], [1] * 6).members]
    assert roles == ["first", "reference", "second", "third", "other", "other"]
