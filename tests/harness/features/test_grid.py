import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from builders import histories
from harness import WeeklyGrid

CODES = ["icd9:714", "icd9:250", "atc:M01AB", "atc:A10BA", "attr:smoker"]
EVENTS = st.tuples(st.sampled_from(CODES), st.integers(0, 30), st.sampled_from([1, 7, 20, 90]))


def fitted(patients, **options):
    grid = WeeklyGrid(3, **options)
    grid.fit(histories(patients))
    return grid


def test_rows_are_sorted_diagnoses_then_sorted_drugs_inside_the_window():
    grid = fitted([[*CODES, ("icd9:401", 20), ("icd9:042", 21)]])
    assert grid.vocabulary.codes == ["icd9:250", "icd9:401", "icd9:714", "atc:A10BA", "atc:M01AB"]


def test_a_cell_is_records_over_7_or_days_of_supply_over_28_with_the_latest_week_first():
    patient = [("icd9:714", 0), ("icd9:714", 6), ("icd9:714", 7), ("atc:M01AB", 8, 14), ("atc:M01AB", 20, 90)]
    image = fitted([patient]).transform(histories([patient])).toarray().reshape(-1, 3)
    np.testing.assert_allclose(image, [[2 / 7, 1 / 7, 0], [0, 0.5, 1]], rtol=1e-6)


def test_max_codes_keeps_the_codes_of_most_patients():
    patients = [[("icd9:001", day) for day in range(9)], ["icd9:714", "atc:M01AB"], ["icd9:714", "atc:M01AB"]]
    assert fitted(patients, max_codes=2).vocabulary.codes == ["icd9:714", "atc:M01AB"]


def test_a_restored_grid_has_the_same_rows():
    restored = WeeklyGrid(3)
    restored.restore(fitted([CODES], kinds=("drug",)).state())
    assert restored.vocabulary.codes == ["atc:A10BA", "atc:M01AB"]


@given(*[st.lists(st.lists(EVENTS, unique_by=lambda event: event[:2]), min_size=1, max_size=4)] * 2)
def test_it_equals_filling_the_cells_one_event_at_a_time(training, patients):
    grid = fitted(training)
    rows = list(grid.vocabulary.codes)
    expected = np.zeros((len(patients), len(rows), 3))
    for image, patient in zip(expected, patients, strict=True):
        for code, days, amount in patient:
            if code in rows and days < 21:
                image[rows.index(code), days // 7] += (
                    amount / 28 if code.startswith("atc") and amount > 1 else 1 / 7
                )
    found = grid.transform(histories(patients)).toarray().reshape(expected.shape)
    np.testing.assert_allclose(found, expected.clip(max=1), rtol=1e-6)


def test_a_drug_with_no_days_of_supply_is_a_record_except_to_a_model_that_was_trained_otherwise():
    grid, patient = fitted([["atc:M01AB"]]), histories([["atc:M01AB"]])
    for state, cell in ((grid.state(), 1 / 7), ({"codes": ["atc:M01AB"]}, 1 / 28)):
        grid.restore(state)
        np.testing.assert_allclose(grid.transform(patient).sum(), cell)
