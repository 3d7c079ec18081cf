import numpy as np
import pytest

from builders import histories
from harness import VisitSequences

PATIENTS = [[("b", 9), ("a", 9), ("c", 2), ("a", 0)], [], [("c", 0)], [("b", 0), ("b", 5)]]
VISITS = [[["a", "b"], ["c"], ["a"]], [], [["c"]], [["b"], ["b"]]]


def fitted(**options):
    features = VisitSequences(**options)
    features.fit(histories(PATIENTS))
    return features


def test_a_visit_is_one_patients_codes_of_one_day_and_the_oldest_comes_first():
    assert fitted().transform(histories(PATIENTS)).tolist() == VISITS


def test_without_order_a_patient_is_one_set_of_codes():
    sets = fitted(ordered=False).transform(histories(PATIENTS))
    assert sets.tolist() == [[["a", "b", "c"]], [], [["c"]], [["b"]]]


@pytest.mark.parametrize("rows", [[3, 0, 0, 1], slice(1, 3), np.array([True, False, False, True]), [], 2])
def test_rows_select_patients(rows):
    expected = [VISITS[row] for row in np.atleast_1d(np.arange(4)[rows])]
    assert fitted().transform(histories(PATIENTS))[rows].tolist() == expected


def test_a_restored_builder_matches_codes_by_name_and_drops_visits_with_only_new_ones():
    restored = VisitSequences()
    restored.restore(fitted().state())
    other = histories([[("0", 7), ("c", 7), ("z", 3), ("a", 1)], ["z"]])
    assert restored.transform(other).tolist() == [[["c"], ["a"]], []]


def test_codes_that_a_roll_up_merges_count_once_in_a_visit():
    merged = histories([[("a1", 3), ("a2", 3), ("b", 3)]]).renamed(lambda code: code[0])
    assert fitted().transform(merged).tolist() == [[["a", "b"]]]
