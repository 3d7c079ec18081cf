import pytest
from studies import cohort, day, left_out, rows, write_csv

CODES = {
    "icd9": ("401.9", "428.0", "250.00"),
    "icd10": ("I10", "I50.9", "J18.9"),
}  # the second is heart failure


@pytest.mark.parametrize(("declared", "other"), [("icd10", "icd9"), ("icd9", "icd10")])
def test_a_stray_code_of_the_other_icd_version_that_means_the_outcome_makes_no_control(declared, other):
    (usual, ill, _), (_, stray_ill, stray) = CODES[declared], CODES[other]
    write_csv("patients.csv", "id,birth,sex", [(who, 1950, "F") for who in "abc"])
    events = [(who, day(when), usual) for who in "abc" for when in (-9, 400)]
    write_csv(
        "events.csv",
        "id,date,code",
        [*events, ("a", day(9), ill), ("b", day(9), stray_ill), ("c", day(-1), stray)],
    )
    made = cohort(events={"system": declared}, outcome={"codes": f"{declared}:{ill[:3]}"})
    assert {who: label for who, (_, label, _) in rows(made).items()} == {"a": True, "c": False}
    assert made.labelled.histories.codes == (f"{declared}:{usual}",)
    assert left_out(made)["record whose cell is no code of its system"] == 2
