from hypothesis import given
from hypothesis import strategies as st

from harness.analysis.small_counts import is_small, publishable_parts, publishable_steps


def test_only_one_to_ten_is_small():
    assert [is_small(count) for count in (0, 0.5, 1, 10, 11)] == [False, True, True, True, False]


@given(st.lists(st.sampled_from([0, 1, 1, 2, 5, 10, 10, 11, 40]), max_size=14), st.integers(11, 99))
def test_subtraction_from_the_total_gives_no_small_count(counts, large):
    counts = [*counts, large]
    shown = [count if own else None for count, own in zip(counts, publishable_parts(counts), strict=True)]
    hidden = [count for count, value in zip(counts, shown, strict=True) if value is None]
    assert all(
        value in (None, count) and value not in range(1, 11)
        for count, value in zip(counts, shown, strict=True)
    )
    assert bool(hidden) == any(0 < count <= 10 for count in counts)
    assert not hidden or (len(hidden) > 1 and sum(hidden) > max(10, len(hidden)))


def test_a_step_is_kept_unless_it_is_near_one_that_was_wanted_more():
    assert publishable_steps([[0, 5, 20, 25, 25, 40, 45]], wanted=[3, 1, 2, 4, 5]) == {0, 3, 4, -1}
