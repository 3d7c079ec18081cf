from sources import read_source
from studies import day, write_csv


def test_reversals_cancel_the_claims_of_their_day_whose_whole_amount_they_take_back():
    claims = {1: [30, -30], 2: [30, -30, 30], 3: [90, -30], 4: [30], 5: [-30]}
    write_csv("patients.csv", "id,birth,sex", [(who, 1950, "F") for who in "ab"])
    rows = [("a", day(when), "401.9", amount) for when, amounts in claims.items() for amount in amounts]
    write_csv(
        "events.csv", "id,date,code,days", [*rows, ("b", day(1), "401.9", 30), ("a", day(1), "428.0", 30)]
    )
    found = read_source(events={"amount": "days"})
    assert (found.days("icd9:401.9"), found.days("icd9:428.0")) == ([2, 2, 3, 4, 1], [1])
    assert found.counts == {"record that reverses a claim": 4, "record of a claim that was reversed": 1}
