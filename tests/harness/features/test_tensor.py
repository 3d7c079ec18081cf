import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import histories, labelled
from harness import AttributeTensor, ProgressionTensor


def entries(builder, tensor):
    dense = tensor.toarray()
    return {(i, builder.rows[j], builder.slices[k]): dense[i, j, k] for i, j, k in np.argwhere(dense)}


def cells(builder, mask):
    return {(builder.rows[j], builder.slices[k]) for j, k in np.argwhere(mask)}


def test_counts_are_repeated_in_each_of_a_patients_attributes():
    smoker = [("x:a", 1), ("x:a", 2), ("attr:smoker", 1), ("attr:smoker", 2)]
    train, builder = labelled([smoker, ["x:b"]], [0, 1], age=[104, np.nan], sex=[1, -1]), AttributeTensor()
    builder.fit(train)
    assert entries(builder, builder.transform(train.histories, train.cases)) == {
        (0, "x:a", "everybody"): 2,
        (0, "x:a", "age 90+"): 1,
        (0, "x:a", "male"): 1,
        (0, "x:a", "attr:smoker"): 2,
        (1, "x:b", "everybody"): 1,
        (1, "t0", "everybody"): 1,
    }
    assert cells(builder, builder.outcome_cells) == {("t0", name) for name in builder.slices}


def test_codes_and_attributes_that_training_never_saw_are_left_out():
    builder = AttributeTensor()
    builder.fit(labelled([["x:b"]], [1], age=[59.9], sex=[0]))
    new = histories([["x:a", "x:b", "attr:new"]], age=[60], sex=[0])
    assert entries(builder, builder.transform(new)) == {(0, "x:b", "everybody"): 1, (0, "x:b", "female"): 0.5}


def test_a_targets_codes_count_on_its_row_and_impossible_cells_are_masked():
    targets = [["x:a", "x:b"], ["x:b"], ["x:z"]]
    train = labelled([["x:a", "x:b", "x:c"], ["x:c"]], [[0, 0, 0], [1, 0, 1]], target_codes=targets)
    builder = ProgressionTensor()
    builder.fit(train)
    assert entries(builder, builder.transform(train.histories, train.cases)) == {
        (0, "t0", "history"): 2,
        (0, "t1", "history"): 1,
        (0, "x:c", "history"): 1,
        (1, "x:c", "history"): 1,
        (1, "t0", "new"): 1,
        (1, "t2", "new"): 1,
    }
    assert cells(builder, builder.history_cells) == {(row, "history") for row in ("x:c", "t0", "t1")}
    assert cells(builder, builder.outcome_cells) == {(row, "new") for row in ("t0", "t1", "t2")}


PATIENTS = st.lists(st.lists(st.sampled_from(["x:a", "x:b", "x:c", "attr:s"])), min_size=1, max_size=4)


@pytest.mark.parametrize("kind", [AttributeTensor, ProgressionTensor])
@given(PATIENTS, PATIENTS)
def test_new_patients_fill_history_cells_only_and_alike_once_restored(kind, old, new):
    builder, restored = kind(), kind()
    builder.fit(labelled(old, [1] * len(old), target_codes=[["x:a"]]))
    restored.restore(json.loads(json.dumps(builder.state())))
    tensor = builder.transform(histories(new)).toarray()
    assert not tensor[:, ~builder.history_cells].any()
    assert np.array_equal(tensor, restored.transform(histories(new)).toarray())
