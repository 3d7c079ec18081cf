import numpy as np
import pandas as pd
import pytest

from builders import histories, labelled
from harness.codes.published import published_names
from harness.codes.spelling import normalise_code
from harness_plugins.methods.comorbidity import charlson, elixhauser


def points(model, codes, age=50):
    return model.predict(histories([codes.split()], age=[age])).item()


@pytest.mark.parametrize(
    ("codes", "by_charlson", "by_van_walraven"),
    [
        ("", 0, 0),
        ("icd10:J06.9 atc:A10BA02 icd9proc:42.8 snomed:428", 0, 0),
        ("icd10:I21.4 icd10:I50.9 icd10:N18.3", 1 + 1 + 2, 7 + 5),
        ("icd9:410.71 icd9:428.0 icd9:585.3", 1 + 1 + 2, 7 + 5),
        ("icd9:428.0 icd9:428.22 icd10:I50.9", 1, 7),  # a condition counts once
        ("icd10:E11.9 icd10:E11.22", 2, 0),
        ("icd9:571.5", 1, 11),
        ("icd9:571.5 icd9:456.0", 3, 11),
        ("icd10:C50.911", 2, 4),
        ("icd10:C50.911 icd10:C78.00", 6, 12),
        ("icd9:404.93", 1 + 2, 7 + 5),  # one code for the heart and the kidneys
        ("icd10:E66.9 icd10:F32.9 icd10:I48.0", 0, -4 - 3 + 5),
        ("icd9:V42.0", 2, 5),
        ("icd10:V42.0", 0, 0),  # a car crash, not a transplant
        ("icd10:E11", 1, 0),
        ("icd10:E14", 1, 0),
        ("icd9:250", 1, 0),
        ("icd9:427 icd9:443", 1, 5 + 2),
        ("icd9:572", 1, 11),
        ("icd10:I25 icd10:Z95 icd9:780", 0, 0),
    ],
)
def test_worked_examples(codes, by_charlson, by_van_walraven):
    assert (points(charlson(0), codes), points(elixhauser(0), codes)) == (by_charlson, by_van_walraven)


def test_age_adds_a_point_a_decade_from_fifty():
    model = charlson(0, age=True)
    assert [points(model, "icd9:428", age) for age in (np.nan, 49.9, 50, 79, 80, 101)] == [1, 1, 2, 4, 5, 5]


@pytest.mark.parametrize("system", ["icd9", "icd10"])
@pytest.mark.parametrize(
    ("build", "weights"),
    [(charlson, "charlson"), (charlson, "quan"), (elixhauser, "van-walraven"), (elixhauser, "swiss")],
)
def test_full_codes_score_as_in_pycomorb(build, weights, system):
    import pycomorb

    rng = np.random.default_rng(0)
    full = [code for code in published_names(system) if len(code) > 3 and code[0] not in "STWXY"]
    drawn = rng.choice(rng.choice(full, 1500), (100, 25))
    frame = pd.DataFrame({"id": np.repeat(np.arange(100), 25), "code": drawn.ravel(), "age": 0})
    theirs = pycomorb.comorbidity(
        build.__name__, frame, icd_version=system, weights=weights.replace("-", "_")
    )
    patients = histories([[normalise_code(f"{system}:{code}") for code in row] for row in drawn])
    expected = theirs.sort_values("id").iloc[:, -1].tolist()
    assert build(0, weights).predict(patients)[:, 0].tolist() == expected
    assert len(set(expected)) > 3


@pytest.mark.parametrize(
    ("code", "notes"),
    [
        ("snomed:88805009", ["found no ICD-9 or ICD-10 diagnosis, so every patient gets the same score"]),
        ("icd10:E11", ["some codes have only three characters, so the index is approximate"]),
        ("icd10:I10", []),
    ],
)
def test_notes(code, notes):
    data = labelled([[code], []], [1, 0])
    assert elixhauser(0).fit(data, data).notes == notes


def test_the_labels_only_order_a_patients_targets():
    model, patients = charlson(0), [["icd9:042"], [], [], []]
    model.fit(*[labelled(patients, [0, 1, 1, 1])] * 2)
    assert model.predict(histories(patients))[:, 0].tolist() == [6, 0, 0, 0]
    model.fit(*[labelled(patients, [[0, 1], [1, 1], [0, 1], [0, 0]])] * 2)
    scores = model.predict(histories(patients))
    assert (scores[:, 1] > scores[:, 0]).all()
    assert scores[0] - scores[1] == pytest.approx([6, 6])
