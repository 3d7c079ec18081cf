from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from studies import events_of

import harness
from builders import public_data
from harness import BadInput

PEOPLE = ["DUPERSID", "SEX", "AGE53X", "RACETHX", "REGION53"]
A, B, CHILD, ILL, ONCE, LATE = (f"24{number:08}" for number in range(6))
YEARS = {  # 2020 is a leap year
    ("h216", "h214", "h213a", "IPDIS19"): (
        [
            (A, 2, 50, 3, 1, 0),
            (B, 1, 60, 2, -1, 1),
            (CHILD, 1, 17, 2, 1, 0),
            (ILL, 1, 70, 2, 1, 0),
            (ONCE, 1, 70, 2, 1, 0),
        ],
        [(A, "I10"), (A, "-15"), (CHILD, "J45"), (ILL, "I50"), (ONCE, "I10")],
        [(B, "METOPROLOL", 30), (B, "-15", 30), (A, "ALBUTEROL", 999)],
    ),
    ("h224", "h222", "h220a", "IPDIS20"): (
        [(who, 1, 51, 2, 1, int(who == B)) for who in (A, B, CHILD, ILL, LATE)],
        [(A, "I50"), (A, "I10"), (ILL, "I50"), (B, "E11"), (LATE, "I10")],
        [(A, "FUROSEMIDE", -8)],
    ),
}


def write(suffix=".csv"):
    for (*names, stays), tables in YEARS.items():
        headers = [*PEOPLE, stays], ["DUPERSID", "ICD10CDX"], ["DUPERSID", "RXDRGNAM", "RXDAYSUP"]
        for name, header, rows in zip(names, headers, tables, strict=True):
            frame = pd.DataFrame(rows, columns=header)
            if suffix == ".dta":
                pyreadstat.write_dta(frame, name.upper() + suffix)
            else:
                frame.to_csv(name + suffix, index=False)


@pytest.mark.parametrize("suffix", [".csv", ".dta"])
def test_a_row_is_an_adults_first_year_and_its_label_is_the_second(suffix):
    write(suffix)
    cohort = harness.load_dataset("meps", path=".", outcome="I50")
    assert (cohort.patient.tolist(), cohort.labelled.labels.ravel().tolist()) == ([A, B], [True, False])
    assert events_of(cohort.labelled.histories) == [
        [(0, "drug:albuterol", 1), (0, "icd10:I10", 1)],
        [(0, "drug:metoprolol", 30)],
    ]
    assert cohort.labelled.histories.sex.tolist() == [0, 1]
    assert {name: own.tolist() for name, own in cohort.strata.items()} == {
        "race": ["Black", "White"],
        "region": ["Northeast", ""],
    }
    assert (cohort.attrition[0].reason, cohort.attrition[0].patients) == ("not in the next year's file", 2)


def test_admission_and_the_next_disease():
    write()
    admitted, new = (
        harness.load_dataset("meps", path=".", outcome=name).labelled for name in ("admission", "next")
    )
    assert admitted.labels.ravel().tolist() == [False, True, False]
    assert new.targets == ("icd10:E11", "icd10:I50")
    assert new.labels.astype(int).tolist() == [[0, 1], [1, 0], [0, 0]]
    assert not new.at_risk[2, 1]


def test_a_missing_file_is_named_with_where_to_get_it():
    with pytest.raises(BadInput, match=r"two years.*h233, h231, h229a, h243.*meps.ahrq.gov"):
        harness.load_dataset("meps", path=".")
    write()
    Path("h222.csv").unlink()
    with pytest.raises(BadInput, match=r"lacks h222.*2020.*meps.ahrq.gov"):
        harness.load_dataset("meps", path=".")


def test_the_public_files_give_the_known_counts():
    cohort = harness.load_dataset("meps", path=public_data("meps"))
    assert (len(cohort), cohort.labelled.cases.sum()) == (20_267, 414)
