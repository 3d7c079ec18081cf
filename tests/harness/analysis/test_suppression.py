import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import labelled
from harness import Attrition, Cohort
from harness.analysis.suppression import publishable, publishable_parts, published_attrition


def test_only_one_to_ten_real_patients_are_hidden():
    assert [publishable(count, False) for count in (0, 1, 10, 11)] == [0, None, None, 11]
    assert publishable(3, True) == 3


@given(st.lists(st.sampled_from([0, 1, 1, 2, 5, 10, 10, 11, 40]), max_size=14), st.integers(11, 99))
def test_subtraction_from_the_total_gives_no_small_count(counts, large):
    counts = [*counts, large]
    shown = publishable_parts(counts, False)
    hidden = [count for count, value in zip(counts, shown, strict=True) if value is None]
    assert all(
        value in (None, count) and value not in range(1, 11)
        for count, value in zip(counts, shown, strict=True)
    )
    assert bool(hidden) == any(0 < count <= 10 for count in counts)
    assert not hidden or (len(hidden) > 1 and sum(hidden) > max(10, len(hidden)))


@pytest.mark.parametrize(("simulated", "patients"), [(False, [None, None, 500, 0]), (True, [3, 40, 500, 0])])
def test_a_small_step_of_the_attrition_hides_the_next_smallest_too(simulated, patients):
    steps = [Attrition("a", 3), Attrition("b", 40), Attrition("c", 500), Attrition("d", records=90)]
    cohort = Cohort(labelled([["x:1"]], [1]), np.array(["p"]), attrition=steps, simulated=simulated)
    published = published_attrition(cohort)
    assert [step["patients"] for step in published] == patients
    assert published[3] == {"reason": "d", "patients": 0, "records": 90}
