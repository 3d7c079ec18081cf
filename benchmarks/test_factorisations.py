"""NMF beside scikit-learn and the KL tensor factorisation beside pyttb, each from the same start."""

from functools import partial
from itertools import accumulate

import numpy as np
import pytest
from sklearn.decomposition import non_negative_factorization

import harness
from harness_plugins.methods.kernels import nmf, poisson_cp

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def error(v, w, h):
    """|V - W H^T|, without making V dense."""
    w, h = w.astype(np.float64), h.astype(np.float64)
    return np.sqrt(np.square(v.data).sum() - 2 * (w * (v @ h)).sum() + (w.T @ w * (h.T @ h)).sum())


def scikit_learn(v, solver, factors, iterations):
    w, h = factors[0].copy(), factors[1].T.copy()
    w, h, _ = non_negative_factorization(v, w, h, init="custom", solver=solver, max_iter=iterations, tol=0)
    return w, h.T


def iterations_to_reach(goal, advance, loss, state, step, most):
    """The fewest iterations, in multiples of `step`, that take the loss down to `goal`; or else `most`."""
    for done in range(step, most, step):
        if loss(state := advance(state, step)) <= goal:
            return done
    return most


def test_nmf(race, scale):
    """Each solver gets just the iterations that take it to within 0.5 % of scikit-learn's better error.

    That error is the one after 40 iterations of `cd`. `mu` is stopped after 400, if it is still not there.
    """
    histories = harness.load_dataset("ra-synthetic", patients=1000 * scale).labelled.histories
    matrix = harness.CodeMatrix()
    matrix.fit(histories)
    v = matrix.transform(histories)
    start = nmf.random_start(v, 200, seed=0)

    def loss(factors):
        return error(v, *factors)

    def ours(factors, iterations):
        return nmf.factorise(v, *factors, iterations=iterations)

    cd, mu = partial(scikit_learn, v, "cd"), partial(scikit_learn, v, "mu")
    errors = [loss(factors) for factors in accumulate([1] * 40, cd, initial=start)]
    goal = 1.005 * errors[-1]
    factors, theirs = race(
        partial(ours, start, iterations_to_reach(goal, ours, loss, start, 1, 200)),
        {
            "scikit-learn cd": partial(cd, start, int(np.argmax(np.array(errors) <= goal))),
            "scikit-learn mu": partial(mu, start, iterations_to_reach(goal, mu, loss, start, 10, 400)),
        },
        target=6,
    )
    assert loss(factors) <= 1.005 * min(map(loss, theirs.values()))


def test_kl_tensor_factorisation(race, scale):
    """NTF-C's tensor at rank 2. Each gets just the iterations that take it to within 0.5 % of our final loss.

    Left to its own test of convergence, pyttb would run for 1,000 iterations. Its default of ten inner
    iterations gets there sooner than one does.
    """
    pyttb = pytest.importorskip("pyttb")
    train = harness.load_dataset("chronic-synthetic", patients=3000 * scale).labelled
    builder = harness.AttributeTensor()
    builder.fit(train)
    tensor = builder.transform(train.histories, train.cases)
    counts = poisson_cp.Counts.of(tensor)
    start = poisson_cp.random_start(counts, 2, np.random.default_rng(0))
    sptensor = pyttb.sptensor(
        np.column_stack(tensor.coords), tensor.data[:, None].astype(float), tensor.shape
    )

    def ours(factors, sweeps):
        return poisson_cp.fit(counts, factors, tolerance=0, sweeps=sweeps)[0]

    def cp_apr(factors, iterations):
        model = pyttb.cp_apr(
            sptensor, 2, "mu", init=pyttb.ktensor(list(factors)), maxiters=iterations, printitn=0
        )[0]
        a, b, c = model.factor_matrices
        return a * model.weights, b, c

    loss = partial(poisson_cp.divergence, counts)
    goal = 1.005 * poisson_cp.fit(counts, start)[1]
    factors, theirs = race(
        partial(ours, start, iterations_to_reach(goal, ours, loss, start, 5, 1000)),
        {"pyttb cp_apr": partial(cp_apr, start, iterations_to_reach(goal, cp_apr, loss, start, 1, 30))},
        target=30,
    )
    assert loss(factors) <= 1.005 * loss(theirs["pyttb cp_apr"])
