import pytest

from harness.sources.parsing.amounts import amounts_of


@pytest.mark.parametrize(
    "amounts",
    [
        {"1,200": 1200, "30": 30, "1 200": 1200, "1'200.5": 1200.5, "1,200,000": 1_200_000},
        {"1.200": 1200, "7,5": 7.5, "1.200,5": 1200.5, "1,200": 1.2},
        {"1.200": 1.2, "(30)": -30, "30-": -30, "-1,200": -1200},
        {"7.5": 7.5, "2,5": 2.5, "1,200": None},
        {"inf": None, "thirty": None, "1,2,3": None},
    ],
)
def test_a_column_settles_its_decimal_mark(amounts):
    assert amounts_of(list(amounts)) == list(amounts.values())
