import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import histories
from harness import Histories

events = st.tuples(
    st.sampled_from(["icd9:1", "icd9:2", "atc:A", "attr:x"]), st.integers(0, 5), st.integers(1, 3)
)
patients = st.lists(st.lists(events, max_size=8), min_size=1, max_size=6)


def as_lists(data):
    columns = [data.codes[code] for code in data.code], data.days_before.tolist(), data.amount.tolist()
    flat = list(zip(*columns, strict=True))
    return [flat[start:end] for start, end in zip(data.indptr[:-1], data.indptr[1:], strict=True)]


@given(patients)
def test_events_come_oldest_first_and_a_repeat_on_one_day_keeps_the_larger_amount(people):
    expected = [
        sorted({event[:2]: event for event in sorted(own)}.values(), key=lambda event: (-event[1], event[0]))
        for own in people
    ]
    assert as_lists(histories(people)) == expected


@given(patients, st.data())
def test_selecting_rows_is_selecting_from_a_list(people, data):
    rows = data.draw(st.lists(st.integers(0, len(people) - 1)))
    whole = histories(people)
    assert as_lists(whole[rows]) == [as_lists(whole)[row] for row in rows]


@given(patients)
def test_a_visit_is_a_day_with_a_diagnosis(people):
    expected = [len({day for code, day, _ in own if code.startswith("icd9")}) for own in people]
    assert histories(people).visits().tolist() == expected


@given(patients)
def test_keeping_some_events_keeps_every_patient(people):
    whole = histories(people)
    expected = [[event for event in own if event[1] < 3] for own in as_lists(whole)]
    assert as_lists(whole.where(whole.days_before < 3)) == expected


@pytest.mark.parametrize(("row", "code", "days_before"), [(1, 0, 0), (-1, 0, 0), (0, -1, 0), (0, 0, -1)])
def test_an_event_after_the_cutoff_or_of_nobody_is_refused(row, code, days_before):
    with pytest.raises(ValueError, match="row must index age"):
        Histories.from_events(["a"], [row], [code], [days_before], 1, [50], [0])


def test_a_missing_amount_stays_with_its_event():
    made = Histories.from_events(["a", "b"], [0, 0], [1, 0], [0, 0], [np.nan, 7], [50], [0])
    np.testing.assert_equal(made.amount, [7, np.nan])


def test_the_arrays_are_read_only():
    for array in vars(histories([["a"], ["b"]])[[1]]).values():
        if isinstance(array, np.ndarray):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
