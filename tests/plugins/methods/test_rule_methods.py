"""What cmar, cbs and bayesfm have in common."""

import numpy as np
import pytest

from builders import histories, labelled
from harness import BadInput
from harness_plugins.methods import bayesfm, cbs, cmar
from harness_plugins.methods.kernels import patterns

pytestmark = pytest.mark.parametrize(
    "method", [cmar.METHOD, cbs.METHOD, bayesfm.METHOD], ids=lambda m: m.name
)


def planted(patients=600):
    """Target 0 follows code c0, and target 1 has no case."""
    random = np.random.default_rng(0)
    codes, days = random.integers(0, 25, (patients, 10)), random.integers(0, 6, (patients, 10))
    events = [
        [(f"c{code}", day) for code, day in zip(*row, strict=True)] for row in zip(codes, days, strict=True)
    ]
    return labelled(events, np.column_stack([(codes == 0).any(axis=1), np.zeros(patients)]))


def test_a_restored_model_scores_alike_alone_and_in_a_batch(method):
    data, model, restored = planted(), method.build(0), method.build(1)
    model.fit(data, data)
    restored.restore(model.state())
    scores = model.predict(data.histories)
    assert scores[data.labels[:, 0], 0].mean() > scores[~data.labels[:, 0], 0].mean() + 1
    assert np.array_equal(restored.predict(data.histories), scores)
    for row in (0, 511, 512, 599):
        assert np.array_equal(restored.predict(data.histories[row]), scores[[row]])


@pytest.mark.parametrize("train", [[[], []], [["a"], []], [["a", "b"], ["a"]]])
def test_scores_are_finite_with_next_to_no_data(method, train):
    data, model = labelled(train, [1, 0]), method.build(0)
    model.fit(data, data)
    assert np.isfinite(model.predict(histories([[], ["new"], ["a"]]))).all()
    assert model.predict(histories([])).shape == (0, 1)


def test_at_the_cap_the_default_support_gives_way_and_a_chosen_one_is_refused(method, monkeypatch):
    monkeypatch.setattr(patterns, "MAX_PATTERNS", 100)
    data, model = planted(), method.build(0)
    assert any("min_support raised" in note for note in model.fit(data, data).notes)
    assert model.predict(data.histories)[:, 0].std() > 0
    with pytest.raises(BadInput, match=rf"cap of 100 patterns.*{method.name}\.min_support"):
        method.build(0, min_support=0.01).fit(data, data)
