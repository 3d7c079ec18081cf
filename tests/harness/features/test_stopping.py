import numpy as np
import pytest

from builders import labelled
from harness import EarlyStopping


def run(stopping, logits):
    return [
        stopping.improved(0.5, np.full((len(stopping.tuning), 1), one)) for one in logits if stopping.goes_on
    ]


def test_it_stops_once_patience_runs_out():
    stopping = EarlyStopping(labelled([[], []], [1, 0], at_risk=[True, False]), epochs=9, patience=2)
    assert run(stopping, [0, -1, 2, 1, 2, 3]) == [True, False, True, False, False]
    assert stopping.tables["loss by epoch"]["tuning_loss"][:2] == pytest.approx([np.log(2), np.log(1 + np.e)])


def test_with_nobody_at_risk_every_epoch_runs_and_the_last_is_kept():
    stopping = EarlyStopping(labelled([[]], [1], at_risk=[False]), epochs=3, patience=1)
    assert run(stopping, [3, 2, 1, 0]) == [True] * 3
