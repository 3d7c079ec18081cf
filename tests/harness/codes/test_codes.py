import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import BadInput, code_name, normalise_code, roll_up
from harness.codes.lists import matching_codes
from harness.codes.published import published_names
from harness.codes.roll_ups import is_chronic
from harness.codes.spelling import is_code, spell


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("icd9:0117", "icd9:011.7"),
        ("icd9:117", "icd9:117"),
        ("icd9:042", "icd9:042"),
        ("icd9:0420", "icd9:042.0"),
        ("icd9:11.7", "icd9:011.7"),
        ("icd9: 714.0 ", "icd9:714.0"),
        ("ICD-9-CM:7140", "icd9:714.0"),
        ("icd9:v43.65", "icd9:V43.65"),
        ("icd9:V4365", "icd9:V43.65"),
        ("icd9:E8490", "icd9:E849.0"),
        ("icd10:E8490", "icd10:E84.90"),
        ("icd10:e119", "icd10:E11.9"),
        ("atc:m01 ab", "atc:M01AB"),
        ("local:007.0a", "local:007.0a"),
        ("SNOMED-CT:84114007.0", "snomed:84114007"),
        ("ICD-10-GM:I50.9G", "icd10:I50.9"),
        ("icd10:I10X", "icd10:I10"),
        ("icd10:I10.-", "icd10:I10"),
        ("icd10:E11.3†", "icd10:E11.3"),
        ("icd10:G63.2*", "icd10:G63.2"),
        ("icd10:DI509", "icd10:I50.9"),
        ("icd10:W19XXXA", "icd10:W19.XXXA"),
        ("icd10:S72001G", "icd10:S72.001G"),
        ("icd9:4280-", "icd9:428.0"),
        ("icd9proc:3961", "icd9proc:39.61"),
        ("icd9proc:81.00", "icd9proc:81.00"),
        ("icd9proc:810", "icd9proc:81.0"),
        ("ndc:0054-4297-31", "ndc:00054429731"),
        ("ndc:50242-040-62", "ndc:50242004062"),
        ("ndc:60575-4112-1", "ndc:60575411201"),
        ("ndc:54429731", "ndc:00054429731"),
    ],
)
def test_a_code_has_one_spelling(written, meant):
    assert normalise_code(written) == meant


@given(
    st.sampled_from(["icd9", "icd10", "icd9proc", "ndc", "atc", "other"]),
    st.text("0019.EVev ", min_size=1, max_size=7),
)
def test_a_normalised_code_stays_as_it_is(system, value):
    code = normalise_code(f"{system}:{value}")
    assert normalise_code(code) == code


@pytest.mark.parametrize(
    ("code", "level", "group"),
    [
        ("icd9:714.0", "category", "icd9:714"),
        ("icd9:E849.0", "category", "icd9:E849"),
        ("icd10:E11.9", "category", "icd10:E11"),
        ("atc:M01AB05", "category", "atc:M01AB"),
        ("atc:M01AB05", "chapter", "atc:M"),
        ("atc:M01AB05", "atc2", "atc:M01"),
        ("atc:M01AB05", "atc3", "atc:M01A"),
        ("icd9:714.0", "chapter", "icd9-chapter:13"),
        ("icd10:I50.9", "chapter", "icd10-chapter:I00-I99"),
        ("icd9:428.0", "ccs", "ccs:108"),
        ("icd9:428", "ccs", "ccs:108"),
        ("icd10:I50.9", "ccs", "ccs:108"),
        ("icd10:I25.10", "ccs", "ccs:101"),
        ("icd10:E11.40", "ccs", "ccs:50"),
        ("icd10:J44.1", "ccs", "ccs:127"),
        ("icd10:N18.30", "ccs", "ccs:158"),
        ("icd10:I50.0", "ccs", "ccs:108"),
        ("icd10:O99.8", "chapter", "icd10-chapter:O00-O9A"),
        ("icd10:F00.1", "chapter", "icd10-chapter:F01-F99"),
        ("icd10:D3A.0", "chapter", "icd10-chapter:C00-D49"),
        ("icd10:H60.1", "chapter", "icd10-chapter:H60-H95"),
        ("icd9:714.0", "atc2", "icd9:714.0"),
        ("atc:M01AB", "ccs", "atc:M01AB"),
        ("snomed:88805009", "category", "snomed:88805009"),
    ],
)
def test_a_code_rolls_up_where_the_level_applies(code, level, group):
    assert roll_up(code, level) == group


def test_an_unknown_level_is_refused():
    with pytest.raises(BadInput, match='Did you mean "chapter"'):
        roll_up("icd9:714.0", "chapters")


def test_names_and_chronic_codes_come_from_the_published_tables():
    assert code_name("icd9:714.0") == "Rheumatoid arthritis"
    assert code_name("ccs:108").startswith("Congestive heart failure")
    assert code_name("icd10-chapter:I00-I99") == "Diseases of the circulatory system"
    assert code_name("snomed:1") is None
    assert [is_chronic(code) for code in ("icd9:428.0", "icd9:460", "snomed:1")] == [True, False, False]


@pytest.mark.parametrize("system", ["icd9", "icd9proc", "icd10"])
def test_every_published_code_is_a_code_and_keeps_its_characters(system):
    spelt = {code: spell(system, code) for code in published_names(system)}
    assert [
        code for code, new in spelt.items() if new.replace(".", "") != code or not is_code(system, new)
    ] == []


SOURCE = {
    "icd9": "042 250.00 250.01 250.13 425.3 425.4 425.9 428 428.22 E849.0 V10.3",
    "icd10": "I19 I20.0 I25.10 I26 I50.9 M21.611 M21.6X1",
    "cpt": "99201 99213 99281",
    "loinc": "2160-0",
}


@pytest.mark.parametrize(
    ("entry", "found"),
    [
        ("icd10:I20-I25", "I20.0 I25.10"),
        ("ICD-10:i20.x \u2013 i25.x", "I20.0 I25.10"),
        ("icd10:I20-icd10:I25", "I20.0 I25.10"),
        ("icd10:I2x", "I20.0 I25.10 I26"),
        ("icd10:I50.-", "I50.9"),
        ("icd10:M21.6X1", "M21.6X1"),
        ("icd9:428.x", "428 428.22"),
        ("icd9:428.XX", "428 428.22"),
        ("icd9:428*", "428 428.22"),
        ("icd9:42", "425.3 425.4 425.9 428 428.22"),
        ("icd9:4254-4259", "425.4 425.9"),
        ("icd9:001-139", "042"),
        ("icd9:250.x1", "250.01"),
        ("cpt:99201-99215", "99201 99213"),
        ("loinc:2160-0", "2160-0"),
    ],
)
def test_a_list_takes_ranges_and_wildcards(entry, found):
    codes = sorted(f"{system}:{code}" for system, own in SOURCE.items() for code in own.split())
    assert [codes[index].partition(":")[2] for index in matching_codes(entry, codes)] == found.split()


@pytest.mark.parametrize(
    "entry", ["icd10:I20-25", "icd9:425.4-.9", "icd10:I50, I11", "icd10:I50 I11", "icd9:42-44"]
)
def test_an_entry_that_is_unclear_is_refused(entry):
    with pytest.raises(ValueError, match="range"):
        matching_codes(entry, [])


def test_a_range_follows_the_order_of_the_tabular_list():
    codes = ["icd10:C78.0", "icd10:C7A.010", "icd10:M10.9", "icd10:M1A.9XX0"]
    found = [list(matching_codes(f"icd10:{entry}", codes)) for entry in ("C77-C80", "C00-C96", "M05-M14")]
    assert found == [[0], [0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("code", "title"),
    [
        ("icd9:428", "Heart failure"),
        ("icd9:401", "Essential hypertension"),
        ("icd10:E11", "Type 2 diabetes mellitus"),
        ("icd10:I48", "Atrial fibrillation"),  # and flutter
        ("icd10:J45", "Asthma"),
        ("icd10:G43", "Migraine"),
        ("icd10:K21", "Gastro-esophageal reflux disease"),
    ],
)
def test_a_category_has_its_title_in_the_tabular_list(code, title):
    assert code_name(code) == title


def test_a_code_that_the_tables_lack_is_called_after_a_relative_and_a_sources_own_name_comes_first():
    assert [code_name(f"icd10:{code}") for code in ("J45.9", "M54.5", "N18.3")] == [
        "Asthma",
        "Low back pain",
        "Chronic kidney disease, stage 3",
    ]
    assert code_name("icd10:I50.0") == "Heart failure or a related code"
    assert code_name("icd10:C50") == "Malignant neoplasm or a related code"  # and not of one side or sex
    assert code_name("icd9:820").endswith("related code")  # its unspecified child is an open fracture
    assert code_name("icd10pcs:BW00ZZZ") == "Plain Radiography of Abdomen"
    assert code_name("icd9:714.0", {"icd9:714.0": "RA"}) == "RA"
    assert code_name("icd9:714.0", {"snomed:1": "RA"}) == "Rheumatoid arthritis"
    assert code_name("icd10:A") is code_name("icd9:428", exact=True) is None
