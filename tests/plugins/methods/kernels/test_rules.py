import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pattern_oracle import cohorts, holders, is_distinctive, sequences, size, written
from scipy.stats import chi2_contingency

from harness_plugins.methods.kernels.patterns import Patterns, Shape, mine
from harness_plugins.methods.kernels.rules import (
    Rules,
    chi_square,
    significant_counts,
    subsumption,
    unsubsumed,
)


@given(st.lists(st.integers(1, 100_000), min_size=4, max_size=4))
def test_chi_square_equals_scipy_without_the_correction(cells):
    a, b, c, d = cells
    expected = chi2_contingency([[a, b], [c, d]], correction=False).statistic
    assert chi_square(a, a + b, a + c, sum(cells)) == pytest.approx(expected, abs=1e-9)


def test_chi_square_is_zero_with_an_empty_margin():
    assert chi_square([5, 0], [10, 0], 5, 10).tolist() == [0, 0]


def test_the_weight_favours_the_rule_with_the_smaller_chi_square_in_the_credit_example():
    counts = np.array([[18, 12], [1, 199]])  # no job, university x rejected, approved
    rules = Rules(Patterns(np.array([[0], [1]]), counts), np.array([0, 1]), np.array([50, 450]))
    assert chi_square(*rules.table) == pytest.approx([88.652482, 33.425926])
    assert chi_square([30, 200], [30, 200], [50, 450], 500) == pytest.approx([287.234043, 37.037037])
    assert rules.weight == pytest.approx([27.361877, 30.166898])


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([0, 1, 3.841459, 4, 20]))
def test_the_needed_counts_are_the_least_that_are_significant(members, others, threshold):
    total = members + others
    for matched, (needed,) in enumerate(significant_counts(np.array([members]), total, threshold)):
        for both in range(max(matched - others, 0), min(matched, members) + 1):
            assert (both >= needed) == is_distinctive(both, matched, members, total, threshold)


def assert_subsumption_equals_all_pairs(texts, labels, label):
    x, has = sequences(texts), holders(texts, 3, 3, 2)
    patterns = mine(x, labels, np.array([1, 1]), Shape(3, 3, 2), 10_000)
    members = set(np.flatnonzero(labels == label).tolist())
    sides = {name: (rows & members, rows - members) for name, rows in has.items()}

    def subsumes(one, other):
        if has[one] == has[other]:
            return simplicity(one) < simplicity(other)
        return sides[one][0] >= sides[other][0] and sides[one][1] <= sides[other][1]

    kept = written(patterns[unsubsumed(patterns, x, labels, label)], x.codes)
    assert set(kept) == {name for name in has if not any(subsumes(other, name) for other in has)}


def simplicity(name):
    items = [(index, code) for index, element in enumerate(name.split()) for code in element]
    return size(name), len(name.split()), items


@given(cohorts(), st.integers(0, 1))
def test_subsumption_equals_comparing_all_pairs(cohort, label):
    assert_subsumption_equals_all_pairs(*cohort, label)


def test_subsumption_is_exact_for_patients_beyond_its_index(monkeypatch):
    monkeypatch.setattr(subsumption, "INDEXED", 64)
    random = np.random.default_rng(0)
    visits = ["a", "b", "c", "d", "e", "f", "ab", "cf", "de"]
    texts = [" ".join(random.choice(visits, random.integers(1, 5))) for _ in range(400)]
    assert_subsumption_equals_all_pairs(texts, random.integers(0, 2, 400), 1)
