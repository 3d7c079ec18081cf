import pytest

from harness.codes.cells import DamagedCode, NoCode, read_cells
from harness.codes.respelling import trained_spelling


def read(system, *cells, **options):
    found = read_cells(system, cells, **options)
    return [
        [one if isinstance(one, NoCode) else one.partition(":")[2] for one in found[cell]] for cell in cells
    ]


@pytest.mark.parametrize(
    "cell",
    [
        "E119 ,I501",
        "E11.9;I50.1",
        "e119 i501",
        "['E119', 'I501']",
        "E11.9|I50.1|",
        "E11.9†I50.1*",
        "E11.9/I50.1",
    ],
)
def test_each_code_in_a_cell_is_read(cell):
    assert read("icd10", cell) == [["E11.9", "I50.1"]]


def test_spaces_commas_and_descriptions_do_not_always_part_codes():
    assert read("icd10", "I50 .9", "I50.9 G", "I50,9", "I50.9 Heart failure") == [["I50.9"]] * 4
    assert read("icd9", "428,0", "428 0", '="4280"') == [["428.0"]] * 3
    assert read("atc", "C03 CA01") + read("ndc", "0054 4297 31") == [["C03CA01"], ["00054429731"]]
    assert read("drug", "a, b") == [["a, b"]]


def test_a_cell_that_is_no_code_says_what_it_is():
    assert read("icd10", "NoDx", "-15", "Y", "4280") == [*[[NoCode.PLACEHOLDER]] * 3, [NoCode.OTHER_VERSION]]
    assert read("icd9", "XX000", "00000", "I10") == [*[[NoCode.PLACEHOLDER]] * 2, [NoCode.OTHER_VERSION]]


def test_german_marks_of_suspicion_and_exclusion_rule_a_code_out():
    assert read("icd10", "I50.9G", "I50.1 V", "I10A", "I21.0Z") == [
        ["I50.9"],
        *[[NoCode.RULED_OUT]] * 2,
        ["I21.0"],
    ]
    assert read("icd10", "C83.3A", "I10") == [["C83.3A"], ["I10"]]


def test_lost_zeros_are_restored_where_one_code_is_possible():
    assert read("icd9", "42", "38.9", "428.0") == [["042"], ["038.9"], ["428.0"]]
    assert read("icd9", "3812", "4280", "25000") == [["381.2"], ["428.0"], ["250.00"]]
    assert read("icd9", "5410", "4280", numbers=True) == [["054.10"], ["428.0"]]
    assert read("icd9", "5410.0", "25000.0") == [["054.10"], ["250.00"]]
    assert read("ndc", "2143380", "1234567890", "50242004062") == [
        ["00002143380"],
        ["01234567890"],
        ["50242004062"],
    ]


@pytest.mark.parametrize(
    ("system", "cells", "message"),
    [
        ("icd9", ["42", "4280"], "may be 042 or 004.2"),
        ("icd9proc", ["66", "3961"], "may be 66 or 06.6 or 00.66"),
        ("ndc", ["0054429731"], "ten digits"),
        ("snomed", ["15781000000000"], "lost digits"),
        ("local", ["1,5781E+13"], "lost digits"),
    ],
)
def test_a_code_that_cannot_be_restored_is_refused(system, cells, message):
    with pytest.raises(DamagedCode, match=message):
        read(system, *cells)


EARLIER = {  # today's spelling: that of 0.1.0
    "icd10:E11.3": "icd10:E11.3†",
    "icd10:I10": "icd10:I10.X",
    "icd10:I50.9": "icd10who:I50.9",
    "icd9:401.9": "icd9:4019",
    "icd9proc:39.61": "icd9proc:3961",
    "icd9proc:81.00": "icd9proc:81",
    "ndc:00054429731": "ndc:0054-4297-31",
    "snomed:5": "snomed-ct:5",
    "other:visit/OP": "visit:OP",
    "other:meds/ED_OUT": "meds:ED_OUT",
    "attr:Race/5": "race:5",
    "measurement:loinc/2160-0//mg": "loinc:2160-0//mg",
    "drug:heparin": "drug:START//Heparin//UNK",
    "drug:senna/docusate": "mimic_iv_drug:Senna/Docusate",
}


def test_a_model_finds_its_codes_under_their_new_spellings():
    respell = trained_spelling(list(EARLIER.values()))
    assert {code: respell(code) for code in EARLIER} == EARLIER
    assert [respell(code) for code in ("icd9:401.1", "icd9proc:81.01")] == ["icd9:401.1", "icd9proc:81.01"]


@pytest.mark.parametrize(
    "cell", ["I10I509", "I10.I50.9", "I10-I50.9", "I10^I509", "I10 Hypertension (primary), I50.9 Failure"]
)
def test_codes_are_parted_however_they_were_joined(cell):
    assert read("icd10", cell, "G40A01", "I50.900x001")[:2] == [["I10", "I50.9"], ["G40.A01"]]


def test_a_description_adds_no_code():
    assert read("icd10", "D51.9 Vitamin B12 deficiency", "I50.9: Heart failure") == [["D51.9"], ["I50.9"]]
    assert read("icd9", "278.01 Obesity, 250 lbs", "272.0 Cholesterol over 250") == [["278.01"], ["272.0"]]


def test_a_few_german_marks_among_plain_codes_count_and_american_letters_do_not():
    assert read("icd10", "I50.9V", "I10.00", "J18.9", "N18.3")[0] == [NoCode.RULED_OUT]
    assert read("icd10", "S72.001A", "S72.001G", "S02.11G") == [["S72.001A"], ["S72.001G"], ["S02.11G"]]


def test_dotted_codes_that_were_numbers_get_their_zeros_back_at_both_ends():
    assert read("icd9", "38.9", "250", "250.4", "428") == [["038.9"], ["250.00"], ["250.40"], ["428.0"]]
    assert read("icd9", "038.9", "250", "99") == [["038.9"], ["250"], [NoCode.PLACEHOLDER]]
