import numpy as np
import pytest

from builders import labelled
from harness import Cohort
from harness.analysis.table_one import table_one


def table(labels, age, sex):
    data = labelled([["x:1", "atc:A", ("x:1", 5)]] * len(age), labels, age, sex)
    rows = table_one(Cohort(data, np.arange(len(age)).astype(str)))
    return {row.characteristic: (row.cases, row.controls, row.standardised_difference) for row in rows}


def test_a_worked_example():
    rows = table([1] * 4 + [0] * 4, [50, 60, 70, np.nan, 30, 40, 50, np.nan], [0, 0, 0, 1, 0, 1, 1, 1])
    assert rows == {
        "Patients": ("4", "4", None),
        "Age, mean (SD)": ("60.0 (10.0)", "40.0 (10.0)", 2),
        "Age unknown, n (%)": ("1 (25.0)", "1 (25.0)", 0),
        "Female, n (%)": ("3 (75.0)", "1 (25.0)", pytest.approx(0.5 / np.sqrt(3 / 16), abs=1e-3)),
        "Male, n (%)": ("1 (25.0)", "3 (75.0)", pytest.approx(-0.5 / np.sqrt(3 / 16), abs=1e-3)),
        "Events in the history, mean (SD)": ("3.0 (0.0)", "3.0 (0.0)", None),
        "Visits in the history, mean (SD)": ("2.0 (0.0)", "2.0 (0.0)", None),
        "x:1, n (%)": ("4 (100.0)", "4 (100.0)", None),
    }


def test_with_several_targets_a_case_has_any_new_disease():
    rows = table([[1, 0], [0, 1], [1, 1], [0, 0]], [50] * 4, [0] * 4)
    assert rows["Patients (a case has any new disease)"] == ("3", "1", None)
