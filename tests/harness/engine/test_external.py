from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import BadInput, Cohort, Histories, Labelled, Window
from harness.engine import same_people
from harness.engine.external import aligned

CODES = [f"icd9:{number}" for number in range(401, 421)]


def hospital(seed, patients=300, day=1000, history=1000, step=1, aged=True, **fields):
    """Patients 1 to N, with twelve records each in days 0 to 1,000, as seen on `day`. Dates are multiples of `step`."""
    random = np.random.default_rng(seed)
    row, code = np.arange(patients).repeat(12), random.zipf(1.5, 12 * patients) % len(CODES)
    before = day - random.integers(1000, size=len(row)) // step * step
    seen = (before >= 0) & (before < history)
    age = np.floor(random.uniform(20, 90, patients) + day / 365.25) if aged else np.full(patients, np.nan)
    sex = random.integers(2, size=patients)
    histories = Histories.from_events(CODES, row[seen], code[seen], before[seen], 1, age, sex)
    labels = random.random((patients, 1)) < 0.3
    data = Labelled(histories, labels, np.ones_like(labels), ["outcome"], [["icd9:428.0"]])
    ids, cutoff = np.arange(1, patients + 1).astype(str), np.full(patients, np.datetime64("2010-01-01") + day)
    return replace(Cohort(data, ids, cutoff, window=Window(None, 0, 365)), **fields)


def renumbered(cohort):
    return replace(cohort, patient=np.random.default_rng(0).permutation(np.char.add("x", cohort.patient)))


def predicting(cohort, name, codes, listed=None):
    data = replace(cohort.labelled, targets=[name], target_codes=[codes])
    return replace(cohort, labelled=data, study=listed and {"outcome": {"codes": listed}})


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([1, 30, 365]), st.sampled_from([20, 2000]), st.booleans())
def test_ids_that_merely_coincide_are_not_the_same_people(seed, step, patients, aged):
    ours, theirs = (hospital([seed, which], patients, step=step, aged=aged) for which in (0, 1))
    assert aligned("ours", ours, theirs) is theirs


def test_coinciding_ids_get_a_warning_only_where_nothing_tells_the_people_apart(caplog):
    aligned("ours", hospital(0), hospital(1))
    assert caplog.text == ""
    ours = hospital(0, aged=False)
    unknown = replace(ours.labelled.histories, sex=np.full(300, -1))
    aligned("ours", replace(ours, labelled=replace(ours.labelled, histories=unknown)), hospital(1))
    assert "share the ids of 300 patients" in caplog.text


def test_ids_in_order_of_birth_are_not_the_same_people():
    def women_by_birth(seed):
        cohort = hospital(seed, 2000)
        histories = cohort.labelled.histories
        histories = replace(histories, age=np.sort(histories.age), sex=np.zeros(2000, int))
        return replace(cohort, labelled=replace(cohort.labelled, histories=histories))

    theirs = women_by_birth(1)
    assert aligned("ours", women_by_birth(0), theirs) is theirs
    with pytest.raises(BadInput, match="the same people"):
        aligned("ours", women_by_birth(1), theirs)


SAME = {
    "a copy": (hospital(0), hospital(0)),
    "another cut-off": (hospital(0), hospital(0, day=600)),
    "new ids": (hospital(0), renumbered(hospital(0))),
    "new ids and another cut-off": (hospital(0), renumbered(hospital(0, day=600))),
    "no record in common": (hospital(0, history=300), hospital(0, day=600)),
    "no ages": (hospital(0, aged=False), hospital(0, day=600, aged=False)),
    "new ids and no ages": (hospital(0, aged=False), renumbered(hospital(0, aged=False))),
    "new ids and no dates": (hospital(0, cutoff=None), renumbered(hospital(0, cutoff=None))),
    "three of them": (hospital(0)[:150], renumbered(hospital(0, day=900)[147:])),
    "one of them": (hospital(0)[:150], hospital(0)[149:]),
    "simulated": (hospital(0, simulated=True), hospital(0, day=600, simulated=True)),
}


@pytest.mark.parametrize("how", SAME)
def test_the_same_people_are_refused(how):
    with pytest.raises(BadInput, match="hold the same people"):
        aligned("ours", *SAME[how])


def test_a_large_cohort_is_read_in_blocks_and_sampled_to_the_same_end(monkeypatch):
    monkeypatch.setattr(same_people, "BLOCK", 70)
    monkeypatch.setattr(same_people, "MOST_KEYS", 500)
    aligned("ours", hospital(0), hospital(1))
    with pytest.raises(BadInput, match="hold the same people"):
        aligned("ours", *SAME["new ids and another cut-off"])


def test_two_simulated_samples_may_share_ids_and_births():
    ours, theirs = hospital(0, simulated=True), hospital(1, simulated=True)
    twins = replace(
        theirs.labelled.histories, age=ours.labelled.histories.age, sex=ours.labelled.histories.sex
    )
    aligned("ours", ours, replace(theirs, labelled=replace(theirs.labelled, histories=twins)))


def test_one_record_that_everybody_gets_on_a_birthday_shows_nothing():
    def aged_18(cohort):
        histories = Histories(CODES, np.arange(301), [0] * 300, [0] * 300, age=[18] * 300, sex=[0] * 300)
        return replace(
            cohort,
            labelled=replace(cohort.labelled, histories=histories),
            cutoff=cohort.cutoff + np.arange(300),
        )

    aligned("ours", aged_18(hospital(0)), renumbered(aged_18(hospital(1))))


def test_cohorts_with_no_records_can_be_compared():
    aligned("ours", hospital(0, history=0), hospital(1, history=0))


@pytest.mark.parametrize(
    ("window", "message"),
    [
        (Window(None, 0, 730), "horizon_days is 730, not 365"),
        (Window(None, 30, 365), "gap_days is 30, not 0"),
        (Window(None, 0, 1), "same kind of design"),
    ],
)
def test_another_period_is_refused(window, message):
    with pytest.raises(BadInput, match=message):
        aligned("ours", hospital(0), hospital(1, window=window))


@pytest.mark.parametrize(
    ("ours", "theirs", "warning"),
    [
        (("outcome", ["icd9:428.0"]), ("outcome", ["icd9:428.22"]), ""),
        (("outcome", ["icd9:428.0"]), ("outcome", ["icd10:I50.9"]), ""),
        (("outcome", ["icd9:428.0"]), ("outcome", ["icd9:428.0", "icd10:I50.9"]), ""),
        (("outcome", ["omop:1"], ["snomed:8"]), ("outcome", ["snomed:8"]), ""),
        (("heart failure", ["icd9:428.0"]), ("Heart failure", ["snomed:84114007"]), ""),
        (("outcome", ["icd9:428.0"]), ("outcome", ["icd9:428.0", "icd9:410.1"]), "only partly agree"),
        (("outcome", ["icd9:428.0"]), ("outcome", []), "no codes or name show"),
    ],
)
def test_one_disease_may_be_coded_in_two_ways(ours, theirs, warning, caplog):
    aligned("ours", predicting(hospital(0), *ours), predicting(hospital(1), *theirs))
    assert warning in caplog.text if warning else caplog.text == ""


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (("outcome", ["icd9:428.0"]), ("outcome", ["icd9:585.9"])),
        (("outcome", ["icd9:714.0"]), ("outcome", ["icd9:720.0"])),  # one CCS category
        (("ill", ["icd9:428.0"]), ("ill", ["icd10:E11.9"])),
        (("outcome", ["icd9:428.0"]), ("outcome", ["snomed:44054006"])),
        (("outcome", ["event:death"]), ("outcome", ["event:admission"])),
        (("stroke", []), ("asthma", [])),
    ],
)
def test_another_disease_is_refused(ours, theirs):
    with pytest.raises(BadInput, match="another disease"):
        aligned("ours", predicting(hospital(0), *ours), predicting(hospital(1), *theirs))


@pytest.mark.parametrize("rule", [{"recurrent": True}, {"min_records": 2}, {"min_records": 1}])
def test_another_rule_for_a_case_gets_a_warning(rule, caplog):
    plain = {"codes": ["icd9:428"]}
    aligned("ours", hospital(0, study={"outcome": plain}), hospital(1, study={"outcome": plain | rule}))
    assert (f"differ in {min(rule)}" in caplog.text) == (rule != {"min_records": 1})


def test_several_targets_are_matched_by_name_and_each_is_checked():
    def with_targets(cohort, **codes):
        labels = np.arange(300)[:, None] % 3 == [ord(name) % 3 for name in codes]
        data = Labelled(cohort.labelled.histories, labels, labels | True, list(codes), list(codes.values()))
        return replace(cohort, labelled=data)

    ours = with_targets(hospital(0), a=["icd9:428"], b=["icd9:585"])
    test = aligned("ours", ours, with_targets(hospital(1), c=[], b=["icd10:N18.3"], a=["icd10:I50.9"]))
    assert (test.labelled.labels == ours.labelled.labels).all()
    with pytest.raises(BadInput, match="another disease"):
        aligned("ours", ours, with_targets(hospital(1), a=["icd9:585"], b=["icd9:428"]))
