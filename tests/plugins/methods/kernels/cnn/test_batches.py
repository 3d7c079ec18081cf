import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from harness_plugins.methods.kernels.cnn.batches import Inputs, batch


@given(st.integers(1, 40), st.integers(0, 61), st.sampled_from([0, 0.02, 0.4]), st.integers(0, 9))
def test_a_batch_holds_each_distinct_row_once_and_rebuilds_the_grids(patients, codes, density, seed):
    rng = np.random.default_rng(seed)
    grids = rng.choice(np.float32([0, 0.5, 1]), (patients, codes, 7), p=[1 - density, *[density / 2] * 2])
    static = rng.random((patients, 2), np.float32)
    inputs = Inputs.of(sparse.csr_array(grids.reshape(patients, -1)), 7, static)
    chosen = rng.permutation(patients)[:30]
    chunks, tiles = batch(inputs, chosen, 32)

    rows = np.concatenate(chunks)
    rebuilt = np.zeros((33, codes + 2, 7), np.float32)
    for side in (0, 1):
        np.add.at(rebuilt, (tiles.patient, 2 * tiles.pair[:, None] + side), rows[tiles.rows[side]])
    np.testing.assert_array_equal(rebuilt[: len(chosen), :codes], grids[chosen])
    assert rebuilt.sum() == grids[chosen].sum()
    np.testing.assert_array_equal(tiles.static[: len(chosen)], static[chosen])
    assert rows.any(axis=1).sum() == len({row.tobytes() for row in grids[chosen].reshape(-1, 7) if row.any()})
