import numpy as np
from scipy.stats import chisquare
from studies import cohort, day, write_csv


def test_controls_are_drawn_evenly_from_all_who_are_at_risk():
    people = range(4000)
    write_csv("patients.csv", "id,birth,sex", [(f"{who:04}", 1950, "F") for who in people])
    onsets = [(f"{who:04}", day(who), "714.0") for who in people[10:3000:20]]
    write_csv("events.csv", "id,date,code", [(f"{who:04}", day(-400), "401") for who in people] + onsets)
    made = cohort(design={"kind": "case-control", "controls": 5})
    controls = made.patient[~made.labelled.labels[:, 0]].astype(int)
    never_ill = controls[controls % 20 != 10]
    assert len(never_ill) < len(controls)  # somebody who falls ill later may be drawn
    assert chisquare(np.bincount(never_ill // 400)).pvalue > 0.01
    assert set(np.bincount(made.matched_set)) == {6}
