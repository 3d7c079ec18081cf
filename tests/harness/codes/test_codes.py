import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import BadInput, code_name, normalise_code, roll_up
from harness.codes.roll_ups import is_chronic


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
        ("snomed:007.0a", "snomed:007.0a"),
    ],
)
def test_a_code_has_one_spelling(written, meant):
    assert normalise_code(written) == meant


@given(
    st.sampled_from(["icd9", "icd10", "atc", "other"]),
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
