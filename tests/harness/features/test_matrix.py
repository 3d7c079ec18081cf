import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from builders import histories
from harness import CodeMatrix, Demographics


def patients(letters):
    return st.lists(
        st.lists(st.tuples(st.sampled_from(letters), st.integers(0, 9)), max_size=9), min_size=1, max_size=5
    )


@given(patients("bcd"), patients("abc"), st.sampled_from(["binary", "count", "log", "recency"]))
def test_a_matrix_has_the_training_codes_and_matches_new_patients_by_name(train, test, values):
    matrix = CodeMatrix(values, within_days=8)
    matrix.fit(histories(train))

    def cell(own, wanted):
        days = {day for code, day in own if code == wanted and day < 8}
        recency = 1 / (1 + min(days)) if days else 0
        return {"binary": bool(days), "count": len(days), "log": np.log1p(len(days)), "recency": recency}[
            values
        ]

    codes = sorted({code for own in train for code, day in own if day < 8})
    expected = [[cell(own, code) for code in codes] for own in test]
    np.testing.assert_allclose(matrix.transform(histories(test)).toarray(), expected, rtol=1e-6)


def test_codes_can_be_grouped_and_rare_ones_left_out():
    data = histories([["a1", "a2", "b1"], ["a1"]])
    matrix = CodeMatrix("count", min_patients=2, group=lambda code: code[0])
    matrix.fit(data)
    assert matrix.transform(data).toarray().tolist() == [[2], [1]]


def test_unknown_age_is_the_training_mean():
    columns = Demographics()
    columns.fit(histories([[], [], []], age=[20, 40, np.nan]))
    np.testing.assert_allclose(columns.transform(histories([[]], age=[np.nan], sex=[-1])), [[0.3, 0.5]])
