from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import BadInput, Window
from harness.engine.splits import make_splits
from toys import load

seeds = st.integers(0, 1000)


def parts(split):
    return split.train, split.tuning, split.test


@given(seeds, st.integers(2, 7), st.sampled_from([1, 4]))
def test_everybody_is_tested_once_a_repeat_and_the_rarest_target_is_spread_evenly(seed, folds, targets):
    cohort = load(seed, 150, targets, cases=0.25)
    splits = make_splits("toy", cohort, folds=folds, repeats=2, seed=seed)
    for split in splits:
        assert sorted(np.concatenate(parts(split))) == list(range(150))
        assert abs(len(split.tuning) - 0.15 * (150 - len(split.test))) <= 1
    labels = cohort.labelled.labels
    rarest = labels[:, labels.sum(axis=0).argmin()]
    for repeat in (splits[:folds], splits[folds:]):
        assert sorted(np.concatenate([split.test for split in repeat])) == list(range(150))
        assert np.ptp([rarest[split.test].sum() for split in repeat]) <= 1
    assert set(splits[0].test) != set(splits[folds].test)


@given(seeds, st.sampled_from(["kfold", "holdout", "temporal"]))
def test_a_matched_set_stays_whole_and_the_order_of_rows_does_not_matter(seed, protocol):
    random, cohort = np.random.default_rng(seed), load(seed, 300)
    sets = random.integers(150, size=300)
    cohort = replace(cohort, matched_set=sets, cutoff=cohort.cutoff[sets])
    shuffled = cohort[random.permutation(300)]
    shuffled = replace(shuffled, matched_set=999 - shuffled.matched_set)
    for split, other in zip(
        make_splits("toy", cohort, protocol), make_splits("toy", shuffled, protocol), strict=True
    ):
        owners = [set(sets[rows]) for rows in parts(split)]
        assert sum(map(len, owners)) == len(set.union(*owners))
        for rows, other_rows in zip(parts(split), parts(other), strict=True):
            assert cohort.patient[rows].tolist() == shuffled.patient[other_rows].tolist()


def test_a_method_gets_its_rows_in_shuffled_order():
    cohort = load(0, 1000)
    for rows in parts(make_splits("toy", cohort)[0]):
        for telling in (rows, cohort.labelled.labels[rows, 0]):
            assert abs(np.corrcoef(np.arange(len(rows)), telling)[0, 1]) < 0.3


def test_a_temporal_split_trains_only_on_outcomes_known_at_the_first_test_cut_off():
    days = np.datetime64("2010-01-01") + np.arange(100)
    [split] = make_splits("toy", replace(load(0, 100), cutoff=days, window=Window(None, 10, 20)), "temporal")
    assert sorted(split.test) == list(range(80, 100))
    assert sorted([*split.train, *split.tuning]) == list(range(51))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"shifted_dates": True}, "shifted"),
        ({"cutoff": None}, "unknown"),
        ({"cutoff": np.full(200, np.datetime64("2010-01-01"))}, "no outcome is known"),
    ],
)
def test_a_temporal_split_needs_dates_that_can_be_compared(changes, message):
    with pytest.raises(BadInput, match=message):
        make_splits("toy", replace(load(0), **changes), "temporal")
