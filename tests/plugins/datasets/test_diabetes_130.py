import numpy as np
import pandas as pd
import pytest

import harness
from builders import public_data
from harness import BadInput
from harness_plugins.datasets.diabetes_130 import DRUGS


@pytest.fixture
def path(tmp_path):
    stays = [
        (100, "1", "585", "38", "?", "Female", "No"),  # the second stay: 100 comes after 20
        (20, "1", "250.01", "8", "?", "Female", "Up"),
        (300, "1", "428", "?", "?", "Female", "No"),
        (21, "2", "585", "?", "?", "Male", "No"),
        (22, "2", "585", "V45", "?", "Male", "No"),
        (23, "3", "585", "?", "?", "Male", "No"),
        (24, "4", "?", "?", "?", "Unknown/Invalid", "No"),
        (25, "4", "250.8", "38", "?", "Unknown/Invalid", "Steady"),
    ]
    columns = ["encounter_id", "patient_nbr", "diag_1", "diag_2", "diag_3", "gender", "metformin"]
    frame = pd.DataFrame(stays, columns=columns).assign(age="[60-70)")
    frame.assign(**{drug: "No" for drug in DRUGS if drug != "metformin"}).to_csv(
        tmp_path / "d.csv", index=False
    )
    return tmp_path / "d.csv"


def test_the_history_is_the_first_stay_and_the_label_is_the_second(path):
    cohort = harness.load_dataset("diabetes-130", path=path)
    histories = cohort.labelled.histories
    assert cohort.patient.tolist() == ["1", "4"]
    assert cohort.labelled.labels[:, 0].tolist() == [True, False]
    assert [histories.codes[code] for code in histories.code] == ["atc:A10BA02", "icd9:008", "icd9:250.01"]
    assert histories.indptr.tolist() == [0, 3, 3]
    assert (histories.age.tolist(), histories.sex.tolist()) == ([65, 65], [0, -1])
    assert [step.patients for step in cohort.attrition] == [1, 1]


def test_the_next_diseases_are_the_categories_most_often_new(path):
    data = harness.load_dataset("diabetes-130", path=path, outcome="next").labelled
    assert data.targets == ("icd9:038", "icd9:250", "icd9:585", "icd9:V45")
    assert data.labels.astype(int).tolist() == [[1, 0, 1, 0], [0, 0, 0, 1], [1, 1, 0, 0]]
    assert np.argwhere(~data.at_risk).tolist() == [[0, 1], [1, 2]]
    assert "icd9:250.01" in data.target_codes[1]


@pytest.mark.parametrize("outcome", ["38", "038", 38])
def test_an_outcome_may_lack_its_leading_zero(path, outcome):
    assert harness.load_dataset("diabetes-130", path=path, outcome=outcome).labelled.targets == ("icd9:038",)


@pytest.mark.parametrize(("outcome", "message"), [("585.1", "three-digit"), ("999", "No second stay")])
def test_an_outcome_that_cannot_be_found_is_refused(path, outcome, message):
    with pytest.raises(BadInput, match=message):
        harness.load_dataset("diabetes-130", path=path, outcome=outcome)


def test_a_stay_that_cannot_be_ordered_is_refused(path):
    path.write_text(path.read_text().replace("\n300,", "\nx,"))
    with pytest.raises(BadInput, match="encounter_id"):
        harness.load_dataset("diabetes-130", path=path)


def test_the_public_file_gives_the_known_counts():
    path = public_data("diabetes-130") / "diabetic_data.csv.gz"
    kidney = harness.load_dataset("diabetes-130", path=path).labelled
    assert (len(kidney), kidney.cases.sum()) == (16_224, 587)
    assert harness.load_dataset("diabetes-130", path=path, outcome="next").labelled.labels.shape == (
        16_773,
        39,
    )


def test_readmission_has_a_row_for_each_stay_that_ends_alive():
    path = public_data("diabetes-130") / "diabetic_data.csv.gz"
    cohort = harness.load_dataset("diabetes-130", path=path, outcome="readmission")
    assert (len(cohort), cohort.patients, cohort.labelled.cases.sum()) == (99_343, 69_990, 11_314)
    assert cohort.patients + cohort.attrition[0].patients == 71_518
