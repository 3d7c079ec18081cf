from collections import Counter
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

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


def test_strata_attributes_and_the_commonest_conditions():
    people = [
        ["attr:smoker=yes", ("attr:smoker=no", 9), "icd9:428.0", ("icd9:428.0", 3), ("icd9:428.0", 4), "x:1"],
        ["attr:smoker=no", "x:1", "attr:site=a"],
        ["attr:smoker=no", "atc:A", "attr:bmi"],
        ["atc:A", "attr:bmi"],
    ]
    data = labelled(people, [1, 1, 0, 0])
    value = np.where(
        np.array(data.histories.codes)[data.histories.code] == "attr:bmi", 10.0 * data.histories.row, np.nan
    )
    data = replace(data, histories=replace(data.histories, value=value))
    strata, names = {"site": np.array(["a", "b", "a", ""])}, {"x:1": "Ague"}
    rows = table_one(Cohort(data, np.arange(4).astype(str), strata=strata, code_names=names))
    assert [(row.section, row.characteristic, row.cases, row.controls) for row in rows if row.section] == [
        ("Strata", "site: a, n (%)", "1 (50.0)", "1 (50.0)"),
        ("Strata", "site: b, n (%)", "1 (50.0)", "0 (0.0)"),
        ("Strata", "site unknown, n (%)", "0 (0.0)", "1 (50.0)"),
        ("Attributes", "bmi, mean (SD)", "-", "25.0 (7.1)"),
        ("Attributes", "bmi unknown, n (%)", "2 (100.0)", "0 (0.0)"),
        ("Attributes", "smoker: no, n (%)", "1 (50.0)", "1 (50.0)"),
        ("Attributes", "smoker: yes, n (%)", "1 (50.0)", "0 (0.0)"),
        ("Attributes", "smoker unknown, n (%)", "0 (0.0)", "1 (50.0)"),
        ("Commonest conditions", "Ague (x:1), n (%)", "2 (100.0)", "0 (0.0)"),
        (
            "Commonest conditions",
            "Congestive heart failure, unspecified (icd9:428.0), n (%)",
            "1 (50.0)",
            "0 (0.0)",
        ),
    ]


@given(st.lists(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 3))), min_size=1, max_size=12))
def test_the_conditions_are_those_that_most_rows_have_whatever_the_blocks(people):
    data = labelled([[(f"x:{code}", day) for code, day in own] for own in people], [1] * len(people))
    with patch("harness.analysis.table_one.BLOCK", 5):
        rows = table_one(Cohort(data, np.arange(len(people)).astype(str)))
    found = {row.characteristic.split(",")[0]: int(row.cases.split()[0]) for row in rows if row.section}
    expected = Counter(f"x:{code}" for own in people for code in dict(own))
    assert found.items() <= expected.items()
    assert list(found.values()) == [count for _, count in expected.most_common(8)]
