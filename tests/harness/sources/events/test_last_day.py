import pytest

from harness.sources.events.last_day import last_day_of

DAILY = dict.fromkeys(range(1001), 1000)


@pytest.mark.parametrize(
    ("records", "last"),
    [
        (DAILY, 1000),
        (DAILY | {1100: 50}, 1000),
        (DAILY | dict.fromkeys(range(1001, 4000), 1), 1000),
        (dict.fromkeys(range(0, 3651, 365), 1000) | {4015: 50}, 4015),
        ({0: 6, 300: 3, 900: 1}, 900),
        ({0: 6, 300: 3, 4000: 1}, 300),
        ({7: 1}, 7),
    ],
    ids=["dense", "a stray batch", "a mistake a day", "yearly", "sparse", "sparse with a stray", "one"],
)
def test_a_source_ends_with_its_records(records, last):
    assert last_day_of(records) == last
