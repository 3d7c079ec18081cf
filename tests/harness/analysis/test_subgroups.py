import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from harness import Predictions
from harness.analysis.subgroups import by_subgroup, membership
from harness.results.figures import SUBGROUPS


def fold(labels, scores):
    return Predictions.of_scores(labels[:, None], np.ones((len(labels), 1), bool), scores[:, None])


def test_a_band_starts_on_the_birthday_and_the_unknown_are_in_none():
    member = membership(np.array([17.99, 18, 80, np.nan]), np.array([0, 1, -1, -1]))
    names = [[SUBGROUPS[index] for index in np.flatnonzero(column)] for column in member.T]
    assert names == [["Female", "Under 18"], ["Male", "18 to 44"], ["80 and over"], []]


def test_each_group_gets_its_own_auroc_whatever_the_scale_of_each_fold():
    random = np.random.default_rng(0)
    labels, sex = random.random(400) < 0.4, random.integers(2, size=400)
    scores, member = labels * 2.0 * sex + random.normal(size=400), membership(np.full(400, np.nan), sex)
    results = by_subgroup([fold(labels, scores), fold(labels, scores + 100)], [member, member])
    assert list(results) == ["Female", "Male"]
    for code, result in enumerate(results.values()):
        expected = roc_auc_score(labels[sex == code], scores[sex == code])
        assert result.mean == pytest.approx(expected, abs=5e-4)
        assert result.ci[0] < expected < result.ci[1]


@pytest.mark.parametrize(("cases", "controls", "shown"), [(11, 11, True), (10, 50, False), (50, 10, False)])
def test_a_group_needs_eleven_cases_and_eleven_controls(cases, controls, shown):
    labels = np.arange(cases + controls) < cases
    member = membership(np.full(len(labels), 50), np.zeros(len(labels)))
    assert bool(by_subgroup([fold(labels, np.arange(len(labels)) % 7.0)], [member])) == shown
