import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from builders import histories, labelled
from evaluations import METRICS
from harness.analysis.occlusion import Occlusion
from harness.features import removals

CODES = ["x:a", "x:b", "x:c", "x:d"]


def score(batch):
    """Depends on which codes a patient has, when, and on their age."""
    weight = np.array([1.0 + CODES.index(name) for name in batch.codes])[batch.code] / (1 + batch.days_before)
    return (np.bincount(batch.row, weight, len(batch)) + np.nan_to_num(batch.age) / 100)[:, None]


@pytest.fixture
def people():
    random = np.random.default_rng(0)
    events = [
        [(CODES[random.integers(4)], int(random.integers(9))) for _ in range(random.integers(6))]
        for _ in range(80)
    ]
    return events, random.random(80) < 0.4, random.uniform(20, 80, 80)


@pytest.mark.parametrize("batch", [100, 10**6])
def test_losses_equal_scoring_everybody_again_whatever_the_batch(people, batch, monkeypatch):
    monkeypatch.setattr(removals, "BATCH_EVENTS", batch)
    events, labels, age = people
    data = labelled(events, labels, age)
    intact = roc_auc_score(labels, score(data.histories))
    losses = Occlusion(score, data, METRICS["auroc"]).of_events(CODES, data.histories.code)
    assert [loss.name for loss in losses] == CODES
    for loss in losses:
        rest = histories([[event for event in one if event[0] != loss.name] for one in events], age)
        assert loss.loss.value == pytest.approx(intact - roc_auc_score(labels, score(rest)))


def test_only_touched_patients_are_scored_again_and_in_one_call(people):
    events, labels, age = people
    data, calls = labelled(events, labels, age), []
    counted = Occlusion(lambda batch: calls.append(len(batch)) or score(batch), data, METRICS["auroc"])
    counted.of_events(CODES, np.where(data.histories.code < 2, data.histories.code, -1))
    touched = sum(code in dict(one) for one in events for code in CODES[:2])
    assert sorted(calls) == sorted([80, touched])


def test_what_a_model_ignores_loses_nothing(people):
    age, sex = Occlusion(score, labelled(*people), METRICS["auroc"]).of_demographics()
    assert age.shift > 0
    assert (sex.shift, sex.loss.value) == (0, 0)
