import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import histories
from harness import Histories, TimedVisits

PATIENTS = st.lists(st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 6)), max_size=9), max_size=12)


def visits_of(patients, **options):
    builder = TimedVisits(**options)
    builder.fit(patients)
    return builder.transform(patients)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(PATIENTS, st.integers(1, 5), st.integers(1, 7), st.booleans())
def test_the_batches_hold_each_patients_latest_days_once_and_in_order(patients, size, max_visits, shuffled):
    visits, found = visits_of(histories(patients), max_visits=max_visits), []
    for batch in visits.batches(size, np.random.default_rng(0) if shuffled else None):
        assert len(batch.rows) <= size
        for place, row in enumerate(batch.rows):
            days = batch.days_before[place, batch.mask[place]]
            codes = (batch.code[batch.cell == place * batch.mask.shape[1] + one] for one in range(len(days)))
            names = [{visits.events.codes[code] for code in own} for own in codes]
            found.append((row, list(zip(days, names, strict=True))))

    def expected(events):
        days = sorted({day for _, day in events} or {0}, reverse=True)[-max_visits:]
        return [(day, {code for code, own in events if own == day}) for day in days]

    assert sorted(found) == list(enumerate(map(expected, patients)))


def test_values_are_scaled_as_in_training_and_new_codes_are_left_out():
    builder = TimedVisits()
    builder.fit(
        Histories.from_events(["lab:a", "b"], [0, 1, 1], [0, 0, 1], [0, 0, 0], value=[10, 30, np.nan])
    )
    other = Histories.from_events(
        ["new", "lab:a", "b"], [0, 0, 0], [0, 1, 2], [9, 5, 2], value=[1, 25, np.nan]
    )
    [batch] = builder.transform(other).batches(4)
    assert (batch.value.tolist(), batch.days_before.tolist()) == ([0.5, 0], [[5, 2]])


def test_a_few_long_histories_do_not_pad_the_short_ones():
    patients = histories([[("a", day) for day in range(500 if row % 50 == 0 else 2)] for row in range(2000)])
    batches = list(visits_of(patients).batches(64, np.random.default_rng(0)))
    assert sum(batch.mask.size for batch in batches) < 1.2 * len(patients.code)


def test_a_patient_meets_others_in_each_epoch():
    visits = visits_of(histories([[("a", day) for day in range(row % 40)] for row in range(400)]))
    rng = np.random.default_rng(0)
    first, second = ({frozenset(batch.rows) for batch in visits.batches(10, rng)} for _ in range(2))
    assert not first & second
