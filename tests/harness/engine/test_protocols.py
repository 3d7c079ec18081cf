from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluations import cohort_with
from harness import BadInput, Window
from harness.engine.splits import make_splits, row_numbers, with_less_training
from toys import load

seeds = st.integers(0, 1000)
START = np.datetime64("2010-01-01")


def stays(seed, rows=600, **fields):
    """About three rows a patient, each at a time of its own, in five sites."""
    random = np.random.default_rng(seed)
    cutoff = START + random.choice(2000 * 24, rows, replace=False).astype("m8[h]")
    strata = {"site": random.choice([*"abcde", ""], rows)}
    patient = random.integers(rows // 3, size=rows).astype(str)
    return replace(
        load(seed, rows), patient=patient, cutoff=cutoff, strata=strata, window=Window(None, 5, 30), **fields
    )


def parts(split):
    return split.train, split.tuning, split.test


def by_site(cohort):
    return make_splits("d", cohort, "leave-one-out", by="site")


@settings(max_examples=30)
@given(seeds, st.sampled_from(["kfold", "holdout", "temporal", "leave-one-out"]), st.booleans())
def test_no_patient_or_matched_set_is_on_two_sides_whatever_the_order_of_rows(seed, protocol, matched):
    cohort = stays(seed)
    if matched:  # the 50 earliest rows, in pairs
        place = np.argsort(np.argsort(cohort.cutoff))
        cohort = replace(cohort, matched_set=np.where(place < 50, place // 2, place))
    shuffled = cohort[np.random.default_rng(seed).permutation(len(cohort))]

    def splits(one):
        whole = make_splits("d", one, protocol, by="site")
        return whole + with_less_training("d", one, whole, 0.5, 0)

    for split, other in zip(splits(cohort), splits(shuffled), strict=True):
        for group in (cohort.patient, cohort.matched_set if matched else cohort.cutoff):
            owners = [set(group[rows]) for rows in parts(split)]
            assert sum(map(len, owners)) == len(set.union(*owners))
        for rows, other_rows in zip(parts(split), parts(other), strict=True):
            assert (cohort.cutoff[rows] == shuffled.cutoff[other_rows]).all()
    numbered = [one.cutoff[np.argsort(row_numbers(one, one)[0])] for one in (cohort, shuffled)]
    assert (numbered[0] == numbered[1]).all()


@settings(max_examples=20)
@given(seeds)
def test_a_temporal_split_of_stays_has_every_training_label_before_the_first_test_cut_off(seed):
    cohort = stays(seed)
    [split] = make_splits("d", cohort, "temporal")
    training = np.concatenate(parts(split)[:2])
    ends = cohort.cutoff[training].astype("M8[D]") + 5 + 30 + 1  # the midnight after the horizon's last day
    assert ends.max() <= cohort.cutoff[split.test].min()
    assert len(split.test) > 35
    assert len(training) > 190


@pytest.mark.parametrize(("landmarks", "risk"), [(3, 0.2), (2, 0.8)])
def test_a_temporal_split_of_landmarks_keeps_the_risk_though_cases_have_no_later_row(landmarks, risk):
    onset = np.random.default_rng(0).geometric(risk, 3000) - 1
    person, year = np.nonzero(np.arange(landmarks) <= onset[:, None])
    cohort = cohort_with(year == onset[person], patient=person.astype(str), cutoff=START + 365 * year)
    [split] = make_splits("d", replace(cohort, window=Window(None, 0, 365)), "temporal")
    assert set(year[split.test]) == {landmarks - 1}
    assert [cohort.labelled.labels[rows].mean() for rows in (split.train, split.test)] == pytest.approx(
        [risk, risk], abs=0.04
    )


@settings(max_examples=10)
@given(seeds)
def test_each_site_is_tested_by_a_model_that_saw_none_of_it(seed):
    cohort = stays(seed)
    site, splits = cohort.strata["site"], by_site(cohort)
    for name, split in zip("abcde", splits, strict=True):
        assert sorted(split.test) == np.flatnonzero(site == name).tolist()
        others = ~np.isin(cohort.patient, cohort.patient[split.test]) & (site != "")
        assert sorted([*split.train, *split.tuning]) == np.flatnonzero(others).tolist()
    assert ["unknown" in splits[0].notes[0], "several values" in splits[0].notes[1]] == [True, True]


@pytest.mark.parametrize(
    ("sizes", "folds"), [([100, 100, 3, 1], 4), ([100, 100, *[1] * 19], 4), ([4] * 300, 10), ([20] * 100, 70)]
)
def test_small_and_many_sites_share_folds_and_stay_whole(sizes, folds):
    site = np.repeat(np.arange(len(sizes)), sizes).astype(str)
    splits = by_site(cohort_with(np.arange(len(site)) % 2 == 0, strata={"site": site}))
    assert len(splits) == folds
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(site)))
    assert not any(set(site[split.test]) & set(site[split.train]) for split in splits)


@pytest.mark.parametrize(
    ("strata", "message"),
    [
        ({}, "List it under strata"),
        ({"sites": ["a"] * 200}, "Did you mean"),
        ({"site": ["a", ""] * 100}, "two values"),
    ],
)
def test_leave_one_out_needs_its_stratum(strata, message):
    with pytest.raises(BadInput, match=message):
        by_site(replace(load(0), strata=strata))


def test_given_roles_are_kept_and_a_missing_tuning_part_is_set_aside():
    role = np.resize(["train", "train", "tuning", "test", ""], 200)
    [split] = make_splits("d", replace(load(0), role=role), "given")
    assert [set(role[rows]) for rows in parts(split)] == [{"train"}, {"tuning"}, {"test"}]
    assert list(map(len, parts(split))) == [80, 40, 40]
    [split] = make_splits("d", replace(load(0), role=np.where(role == "tuning", "train", role)), "given")
    assert list(map(len, parts(split))) == [102, 18, 40]
    assert "--protocol given" in make_splits("d", replace(load(0), role=role))[0].notes[0]


def test_a_patient_with_given_training_and_tuning_rows_trains():
    role, patient = np.resize(["train", "tuning", "test", "test"], 200), np.arange(200).clip(1).astype(str)
    [split] = make_splits("d", replace(load(0), role=role, patient=patient), "given")
    assert {0, 1} <= set(split.train)
    assert len(split.tuning) == 49


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"role": None}, "has none"),
        ({"role": np.full(200, "train")}, 'split "test"'),
        (
            {"patient": np.arange(200).clip(1).astype(str)},
            r"a patient with rows in both training and test \(1 ",
        ),
        ({"matched_set": np.arange(200) // 2}, "a matched set with rows in both"),
    ],
)
def test_given_roles_that_cannot_test_are_refused(changes, message):
    with pytest.raises(BadInput, match=message):
        make_splits("d", replace(load(0), **{"role": np.resize(["train", "test"], 200)} | changes), "given")
