import numpy as np
import pytest

from builders import held_out_auroc, labelled
from harness_plugins.methods import floors

CASES = np.arange(200) % 2 == 0
SIGNALS = {
    "age-sex": labelled([[("a", 5)]] * 200, CASES, age=np.where(CASES, 70, 40)),
    "visit-count": labelled(
        [[("a", 5), ("a", 9)] if case else [("a", 5), ("b", 5)] for case in CASES], CASES
    ),
    "recency": labelled([[("a", 5 if case else 90)] for case in CASES], CASES),
}


@pytest.mark.parametrize("floor", [floors.AGE_SEX, floors.VISIT_COUNT, floors.RECENCY, floors.PREVALENCE])
def test_a_floor_finds_its_own_signal_and_no_other(floor):
    found = {name: held_out_auroc(floor.build(0), data) for name, data in SIGNALS.items()}
    assert found == {name: 1.0 if name == floor.name else 0.5 for name in SIGNALS}


def test_prevalence_is_among_those_at_risk():
    data = labelled(
        [[]] * 4, [[1, 1], [0, 0], [0, 0], [0, 0]], at_risk=np.array([[1, 1], [1, 1], [1, 0], [1, 0]])
    )
    model = floors.prevalence(0)
    model.fit(data, data)
    assert model.predict(data.histories[0]).tolist() == [[0.25, 0.5]]
