import pandas as pd
import pytest
from studies import EVENTS, PATIENTS, cohort, rows, three_patients, write_csv

from harness import BadInput

MARCH_4 = 302  # days before the landmark


def days_before(written, **events):
    """One patient's events, on dates written like this."""
    three_patients()
    write_csv("events.csv", "id,date,code", [("a", day, 100 + index) for index, day in enumerate(written)])
    write_csv("later.csv", "id,date,code", [("a", "2009-06-01", "714.0")])
    return history(events)


def history(events):
    made = cohort(source={"patients": PATIENTS, "events": [EVENTS | events, EVENTS | {"path": "later.csv"}]})
    return [days for days, _, _ in rows(made)["a"][2]]


def test_a_day_is_the_day_as_written_in_any_spelling_and_zone():
    written = [
        "2008-03-04",
        "20080304",
        "20080304.0",
        "2008/3/4",
        "04MAR2008",
        "04MAR2008:23:59:59",
        "March 4, 2008",
    ]
    written += [
        "2008-03-04 10:00:00+00:00",
        "2008-03-04T23:30:00-08:00",
        "2008-03-04 00:30:00+14:00",
        " 4-Mar-2008",
    ]
    assert days_before(written) == [MARCH_4] * len(written)


@pytest.mark.parametrize("zone", ["Asia/Taipei", "America/Los_Angeles", "+08:00", "-03:30", None])
def test_a_zoned_time_in_parquet_keeps_its_own_day(zone):
    days_before(["2008-01-01"])
    times = pd.to_datetime(["2008-03-04 00:10", "2008-03-04 23:50"]).tz_localize(zone)
    pd.DataFrame({"id": "a", "date": times, "code": ["100", "101"]}).to_parquet("events.parquet")
    assert history({"path": "events.parquet"}) == [MARCH_4] * 2


def test_one_row_or_a_format_settles_the_order_of_day_and_month():
    assert days_before(["04/03/2008", "31/12/2008"]) == [MARCH_4, 0]
    assert days_before(["03/04/2008", "12/31/2008 9:00 PM"]) == [MARCH_4, 0]
    assert days_before(["04.03.08 10:00"], date_format="%d.%m.%y %H:%M") == [MARCH_4]


@pytest.mark.parametrize(
    ("written", "events", "message"),
    [
        (["03/04/2008"], {}, r'events.csv, line 2: "03/04/2008".*date_format'),
        (["13/04/2008", "04/13/2008"], {}, "some put the day first"),
        (["03/04/08"], {}, "date_format"),
        (["2008"], {}, "is not a date"),
        (["04/13/2008"], {"date_format": "%d/%m/%Y"}, "does not fit date_format"),
    ],
)
def test_a_date_is_never_guessed(written, events, message):
    with pytest.raises(BadInput, match=message):
        days_before(written, **events)
