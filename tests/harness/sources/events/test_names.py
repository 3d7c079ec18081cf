from sources import read_source
from studies import day, write_csv


def names(rows, repeats=1):
    """Each row is of another patient."""
    write_csv("patients.csv", "id,birth,sex", [(who, 1950, "F") for who in range(len(rows))])
    write_csv(
        "events.csv", "id,date,code,text", [(who, day(0), *row) for who, row in enumerate(rows)] * repeats
    )
    return read_source(events={"name": "text"}).names


def test_a_code_takes_its_commonest_name_whatever_the_order_of_the_rows():
    rows = [("4019", "High\n  pressure\a")] * 9 + [("4019", "BP"), ("4280", "Heart failure"), ("4280", "CHF")]
    rows += [("7140", ""), ("7140", "N/A"), ("250.00; 272.4", "Two things")]
    assert names(rows) == names(rows[::-1]) == {"icd9:401.9": "High pressure", "icd9:428.0": "CHF"}


def test_notes_on_patients_are_no_names(caplog):
    notes = [("4019", f"Seen with relative {number}") for number in range(9)]
    assert names([*notes, ("4280", "Lives at the old mill")], repeats=5) == {}
    assert 'column "text" says something else for most patients' in caplog.text
    assert names([*notes, *[("4280", "CHF")] * 30]) == {"icd9:428.0": "CHF"}
