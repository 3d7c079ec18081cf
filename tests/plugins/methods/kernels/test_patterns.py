import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import fpgrowth
from pattern_oracle import CASES, CONTROLS, cohorts, contains, holders, sequences, written

from harness import BadInput
from harness_plugins.methods.kernels.patterns import Shape, Support, match, min_count, mine, total_weight

shapes = st.builds(Shape, st.integers(1, 4), st.integers(1, 3), st.integers(1, 3))


def mined(texts, labels, min_counts, shape, **options):
    x = sequences(texts)
    patterns = mine(x, np.array(labels), np.array(min_counts), shape, 10_000, **options)
    found = dict(zip(written(patterns, x.codes), patterns.counts.tolist(), strict=True))
    assert len(found) == len(patterns)
    return found


def brute_force(texts, labels, min_counts, shape):
    counts = {
        pattern: np.bincount(labels[list(rows)], minlength=len(min_counts))
        for pattern, rows in holders(texts, *shape).items()
    }
    return {pattern: count.tolist() for pattern, count in counts.items() if (count >= min_counts).any()}


def long_histories(seed):
    """Up to 200 visits, in which the codes that matter are few and lie on the borders of words too."""
    random = np.random.default_rng(seed)
    texts = []
    for length in [63, 64, 65, 128, 129, 200, 3, 70]:
        visits = ["z"] * length
        for day in random.choice([0, 1, 62, 63, 64, 65, 127, 128, 129, 199], 5):
            visits[min(day, length - 1)] = random.choice(["a", "b", "c", "ab", "bc", "az"])
        texts.append(" ".join(visits))
    return texts


def test_the_worked_example_has_these_counts():
    assert mined(CASES + CONTROLS, [1] * 4 + [0] * 4, [2, 2], Shape(3, 3, 3)) == {
        **{"a": [3, 4], "b": [3, 4], "c": [3, 3]},
        **{"a b": [0, 3], "a c": [0, 3], "b c": [1, 2], "b a": [2, 0], "c a": [2, 0]},
    }


@given(cohorts(classes=3), st.lists(st.integers(1, 4), min_size=3, max_size=3), shapes)
def test_sequences_equal_brute_force(cohort, min_counts, shape):
    assert mined(*cohort, min_counts, shape) == brute_force(*cohort, min_counts, shape)


@given(cohorts(most_visits=1, classes=3), st.integers(1, 20), st.integers(1, 30), shapes)
def test_itemsets_by_class_equal_brute_force(cohort, copies, count, shape):
    case = cohort[0] * copies, np.tile(cohort[1], copies), [count, 2 * count, 3], shape
    assert mined(*case) == brute_force(*case)


@given(st.integers(0, 1000))
def test_patients_may_have_more_than_64_visits(seed):
    case = long_histories(seed), np.arange(8) % 2, [1, 2], Shape(3, 3, 2)
    assert mined(*case) == brute_force(*case)


@given(st.integers(0, 1000), st.integers(1, 30), st.integers(1, 9))
def test_itemsets_equal_mlxtend(seed, count, items):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.random((90, 9)) < random.random(9), columns=list("abcdefghi"))
    texts = ["".join(frame.columns[row]) for row in frame.to_numpy()]
    expected = fpgrowth(frame, (count - 0.5) / 90, use_colnames=True, max_len=items)
    assert mined(texts, [0] * 90, [count], Shape(items, 1, items)) == {
        "".join(sorted(codes)): [round(90 * support)] for support, codes in expected.to_numpy()
    }


@given(cohorts(), st.integers(0, 1000))
def test_only_patterns_with_the_needed_counts_are_kept(cohort, seed):
    needed = np.random.default_rng(seed).integers(0, 9, (len(cohort[0]) + 1, 2))
    case = *cohort, [1, 2], Shape(3, 3, 2)
    assert mined(*case, needed=needed) == {
        pattern: counts
        for pattern, counts in brute_force(*case).items()
        if (counts >= np.maximum(needed[sum(counts)], [1, 2])).any()
    }


def test_a_pure_pattern_need_not_be_grown():
    case = ["a b c", "a b c", "b a c"], [1, 1, 0], [2, 2], Shape(3, 3, 1)
    assert mined(*case).keys() - mined(*case, grow_pure=False).keys() == {"a b c"}


def test_the_cap_is_inclusive():
    case = sequences(["abc"]), np.array([0]), np.array([1]), Shape(3, 1, 3)
    assert len(mine(*case, cap=7)) == 7
    assert mine(*case, cap=6) is None


def test_a_search_that_keeps_little_still_stops_at_the_cap():
    x, needed = sequences(["abcdefghij"] * 2 + ["z"]), np.array([[9], [1], [9], [1]])
    case = x, np.zeros(3, int), np.array([1]), Shape(9, 1, 9)
    assert written(mine(*case, 2000, needed), x.codes) == ["z"]
    assert mine(*case, 100, needed) is None


def assert_matches_by_brute_force(train, test, shape, seed):
    x, new = sequences(train), sequences(test, learnt_from=train)
    patterns = mine(x, np.zeros(len(x), int), np.array([1]), shape, 10_000)
    random = np.random.default_rng(seed)
    for rows in (
        slice(None),
        random.random(len(patterns)) < 0.5,
        random.integers(0, len(patterns) or 1, min(len(patterns), 50)),
    ):
        names = written(patterns[rows], x.codes)
        has = {text: [contains(text, name) for name in names] for text in set(test)}
        expected = np.array([has[text] for text in test], bool)
        bits = np.unpackbits(match(new, patterns[rows]).view(np.uint8), axis=1, bitorder="little")
        assert np.array_equal(bits[:, : len(test)].T, expected)
        assert not bits[:, len(test) :].any()
        weights = random.normal(size=len(names))
        assert total_weight(new, patterns[rows], weights) == pytest.approx(expected @ weights)


@given(cohorts(), cohorts(), shapes, st.integers(0, 1000))
def test_matches_equal_brute_force(train, test, shape, seed):
    assert_matches_by_brute_force(train[0], test[0], shape, seed)


@pytest.mark.parametrize("seed", range(3))
def test_matching_spans_words_of_visits_and_blocks_of_patients(seed):
    test = [*long_histories(seed + 10), ""] * 125
    assert_matches_by_brute_force(long_histories(seed), test, Shape(4, 3, 2), seed)


@given(cohorts(most_visits=1), cohorts(most_visits=1), st.integers(1, 120), st.integers(0, 1000))
def test_itemset_matches_equal_brute_force(train, test, copies, seed):
    assert_matches_by_brute_force(train[0], test[0] * copies, Shape(4, 1, 4), seed)


@pytest.mark.parametrize(("support", "patients", "count"), [(0.28, 25, 7), (0.29, 25, 8), (1e-12, 25, 1)])
def test_the_minimum_count_is_inclusive(support, patients, count):
    assert min_count(support, patients) == count


def test_the_default_support_doubles_until_the_patterns_fit():
    found, notes = Support("m", None, 0.01, 3).search(
        lambda n, _: n if n[0] > 5 else None, np.array([100]), 9
    )
    assert found.tolist() == [8]
    assert "min_support raised to 0.08" in notes[1]


def test_where_no_support_helps_patterns_get_smaller():
    found, notes = Support("m", None, 0.01, 3).search(lambda _, n: n if n < 3 else None, np.array([1, 50]), 9)
    assert found == 2
    assert notes == ["max_items lowered to 2 to stay within the cap on patterns"]


def test_a_chosen_support_is_never_changed():
    with pytest.raises(BadInput, match=r"cap of 1,000 patterns.*m\.min_support"):
        Support("m", 0.01, 0.01, 3).search(lambda *_: None, np.array([100]), 1000)
