import pandas as pd
import pytest
from studies import EVENTS, PATIENTS, cohort, rows, three_patients, write_csv

from harness import BadInput
from harness.sources.parsing.days import DateStyle, date_of

MARCH_4 = 302  # days before the landmark


def days_before(written, **events):
    """One patient's events, on dates written like this."""
    three_patients()
    write_csv("events.csv", "id,date,code", [("a", day, 100 + index) for index, day in enumerate(written)])
    write_csv("later.csv", "id,date,code", [("a", "2009-12-31", "714.0")])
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


@pytest.mark.parametrize(
    ("value", "date_format", "first", "last"),
    [
        *(
            (month, None, "2012-02-01", "2012-02-29")
            for month in ("2012-02", "201202", "2/2012", "FEB2012", "2012m2")
        ),
        ("201211", "%Y%m%d", "2012-11-01", "2012-11-30"),
        ("022012", "%m%Y", "2012-02-01", "2012-02-29"),
        ("2012.0", None, "2012-01-01", "2012-12-31"),
        ("14/03/45", "%d/%m/%y", "1945-03-14", "1945-03-14"),
        ("14MAR62", None, "1962-03-14", "1962-03-14"),
        ("39448.9", "excel", "2008-01-01", "2008-01-01"),
        ("-1", "sas", "1959-12-31", "1959-12-31"),
        ("1514851199", "sas", "2008-01-01", "2008-01-01"),
        ("17532", "stata", "2008-01-01", "2008-01-01"),
    ],
)
def test_a_value_covers_its_first_day_to_its_last(value, date_format, first, last):
    span = DateStyle(date_format).span(value, vague=True)
    assert (str(date_of(span.first)), str(date_of(span.last))) == (first, last)


def test_day_numbers_are_read_only_when_their_origin_is_given():
    assert days_before([39511], date_format="excel") == [MARCH_4]
    with pytest.raises(BadInput, match='date_format = "excel"'):
        days_before([39511])
