from dataclasses import replace

import numpy as np
import pytest

from builders import histories, labelled
from harness import BadInput, keras_model
from harness.engine.invented import invented_patients
from harness.features.networks import training

DATA = invented_patients(120, targets=2, seed=0)
TRACES = []


def dense(visits, mask, units):
    import keras

    noted = keras.layers.Lambda(lambda x: TRACES.append(1) or x, output_shape=lambda shape: shape)
    return keras.layers.Dense(units, "relu")(noted(visits))


def fitted(train=DATA[:100], tuning=DATA[100:], seed=0, **options):
    model = keras_model(dense, seed, width=8, units=4, epochs=2, **options)
    return model, model.fit(train, tuning)


def scores(*parts, **options):
    return fitted(*parts, **options)[0].predict(DATA.histories)


def test_it_compiles_once_and_one_model_does_not_disturb_another():
    model, _ = fitted()
    before, traces = model.predict(DATA.histories), len(TRACES)
    other = scores(labelled([[("a", day) for day in range(30)], ["b"]], [[0, 1], [1, 0]]), DATA[:7], seed=1)
    assert len(TRACES) == traces > 0
    assert (model.predict(DATA.histories) == before).all()
    assert not np.allclose(other, before)


def test_the_seed_decides_the_scores():
    assert (scores() == scores()).all()
    assert not np.allclose(scores(), scores(seed=1))


def test_the_labels_of_those_not_at_risk_do_not_count():
    changed = replace(DATA, labels=DATA.labels | ~DATA.at_risk)
    assert (changed.labels != DATA.labels).any()
    assert (scores(changed[:100], changed[100:]) == scores()).all()


def test_it_trains_without_a_code_or_a_tuning_part():
    data = labelled([[]] * 40, [[1, 0], [0, 0]] * 20, age=[80, 30] * 20)
    old, young = fitted(data, data[:0])[0].predict(histories([["a"], []], age=[80, 30]))[:, 0]
    assert old > 0 > young


def test_it_says_when_it_leaves_old_days_out():
    assert fitted()[1].notes == []
    assert fitted(max_visits=3)[1].notes == ["sees the last 3 days with events only (max_visits)"]


def test_what_will_not_do_is_refused(monkeypatch):
    with pytest.raises(BadInput, match="must return one tensor"):
        keras_model(lambda visits, mask: [visits, mask], 0).fit(DATA, DATA)
    with pytest.raises(BadInput, match="must return patients x visits x width"):
        fitted(attention=True)
    with pytest.raises(BadInput, match="only a network with attention"):
        fitted()[0].shares(DATA.histories)
    monkeypatch.setattr(training, "memory", lambda: 1000)
    with pytest.raises(BadInput, match="Lower width"):
        fitted()
