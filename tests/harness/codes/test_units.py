import pytest

from harness.codes.respelling import trained_spelling
from harness.codes.units import is_unit, normalise_unit

SPELLINGS = [
    ("mg/dl", "mg/dL", "MG/DL", " mg / dL"),
    ("g/dl", "gm/dL"),
    ("mmol/l", "mmol/L", "mmol/litre"),
    ("umol/l", "\u00b5mol/L", "\u03bcmol/L", "mcmol/L", "micromol/l"),
    ("mmhg", "mm[Hg]", "mm Hg"),
    ("10^9/l", "10*9/L", "x10E9/L", "K/uL", "10*3/uL", "10^3/mm3"),
    ("u/l", "IU/L", "[IU]/L", "units/L"),
    ("mu/l", "mIU/L", "uIU/mL"),
    ("ug/l", "ng/mL", "mcg/L"),
    ("kg/m2", "kg/m²", "kg/m^2"),
    ("ml/min/1.73m2", "mL/min/{1.73_m2}", "mL/min/1.73 m2"),
    ("%", "percent"),
]


@pytest.mark.parametrize("spellings", SPELLINGS, ids=lambda spellings: spellings[0])
def test_a_unit_has_one_spelling(spellings):
    assert set(map(normalise_unit, spellings)) == {spellings[0]}
    assert all(map(is_unit, spellings))


@pytest.mark.parametrize("remark", ["see note", "Smith/Jones", "/80", "-10", "n/a"])
def test_a_remark_is_no_unit(remark):
    assert not is_unit(remark)


def test_a_model_takes_a_code_in_a_new_unit_only_if_it_knows_no_units():
    assert trained_spelling(["loinc:2345-7"])("loinc:2345-7//mg/dl") == "loinc:2345-7"
    respell = trained_spelling(["measurement:snomed/1", "measurement:snomed/1//mg"])
    assert respell("measurement:snomed/1//g") == "measurement:snomed/1//g"
