"""The factorisation methods from stock libraries, for `harness run --plugin`.

They share the harness's matrix and tensor builders, and the built-ins' settings, so only the fitting differs.
"""

import numpy as np
from scipy import sparse
from sklearn.decomposition import NMF, TruncatedSVD, non_negative_factorization
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from harness import AttributeTensor, CodeMatrix, Method, ProgressionTensor, hookimpl, per_target

RANK, STARTS, FLOOR = 2, 5, 1e-10


class NmfFeatures:
    def __init__(self, seed):
        self.seed, self.matrix = seed, CodeMatrix()

    def fit(self, histories):
        self.matrix.fit(histories)
        v = self.matrix.transform(histories)
        self.pipeline = make_pipeline(NMF(min(200, *v.shape), random_state=self.seed), MinMaxScaler())
        self.training = histories, self.pipeline.fit_transform(v)

    def transform(self, histories):
        if histories is self.training[0]:
            return self.training[1]
        return self.pipeline.transform(self.matrix.transform(histories))


class Reconstruction:
    def __init__(self, decomposition, fold_in):
        self.decomposition, self.fold_in, self.matrix = decomposition, fold_in, CodeMatrix()

    def fit(self, train, tuning):
        self.matrix.fit(train.histories)
        parts = [self.matrix.transform(train.histories), sparse.csr_array(train.cases)]
        self.decomposition.fit(sparse.hstack(parts, "csr", np.float32))

    def predict(self, histories):
        v = self.matrix.transform(histories)
        codes, outcomes = np.hsplit(self.decomposition.components_, [v.shape[1]])
        return self.fold_in(v, np.ascontiguousarray(codes)) @ outcomes


class Ntf:
    def __init__(self, tensor, factorise, seed):
        self.tensor, self.factorise, self.rng = tensor, factorise, np.random.default_rng(seed)

    def fit(self, train, tuning):
        self.tensor.fit(train)
        self.targets = len(train.targets)
        x = self.tensor.transform(train.histories, train.cases * (10.0 if self.targets == 1 else 1.0))
        mask = self.tensor.history_cells | self.tensor.outcome_cells
        starts = [[self.rng.uniform(0.1, 1, (size, RANK)) for size in x.shape] for _ in range(STARTS)]
        best, _ = min(
            (self.factorise(x, mask, start, trial=True) for start in starts), key=lambda fit: fit[1]
        )
        (_, self.b, self.c), _ = self.factorise(x, mask, best, trial=False)

    def predict(self, histories):
        x = self.tensor.transform(histories)
        factors = [np.ones((len(histories), RANK)), self.b, self.c]
        for _ in range(2000):
            previous, factors[0] = factors[0], update(x, self.tensor.history_cells, factors, 0)
            if np.abs(factors[0] - previous).sum() <= 1e-8 * previous.sum():
                break
        return factors[0] @ (self.tensor.outcome_cells @ self.c * self.b)[-self.targets :].T


def cp_apr(x, mask, start, trial):
    """NTF-C masks nothing in training, so pyttb serves. Its own test of convergence would run far longer."""
    import pyttb

    tensor = pyttb.sptensor(np.column_stack(x.coords), x.data[:, None].astype(float), x.shape)
    model, _, info = pyttb.cp_apr(
        tensor, RANK, "mu", init=pyttb.ktensor(list(start)), maxiters=5 if trial else 20, printitn=0
    )
    a, b, c = model.factor_matrices
    return [a * model.weights, b, c], -info["obj"]


def multiplicative(x, mask, factors, trial):
    """NTF-S needs a mask, which pyttb lacks."""
    factors, loss = list(factors), np.inf
    for _ in range(1000):
        for mode in range(3):
            factors[mode] = update(x, mask, factors, mode)
        previous, loss = loss, x.data @ np.log(x.data / model(terms(x, factors)))
        if previous - loss < (1e-4 if trial else 1e-6) * loss:
            break
    return factors, loss


def update(x, mask, factors, mode):
    a, b, c = factors
    parts = terms(x, factors)
    ratios = x.data / model(parts)
    shares = np.column_stack([np.bincount(x.coords[mode], part * ratios, x.shape[mode]) for part in parts])
    if mode == 0:
        return shares / np.maximum((mask @ c * b).sum(axis=0), FLOOR)
    return shares / np.maximum((mask @ c if mode == 1 else mask.T @ b) * a.sum(axis=0), FLOOR)


def terms(x, factors):
    (i, j, k), (a, b, c) = x.coords, factors
    return [a[:, r].take(i) * b[:, r].take(j) * c[:, r].take(k) for r in range(RANK)]


def model(parts):
    return np.maximum(sum(parts), FLOOR)


def nmf_svm(seed: int):
    """eDRAM from scikit-learn's NMF and SVC."""
    return per_target(NmfFeatures(seed), SVC(C=2, gamma=0.03125, class_weight="balanced"), balanced=True)


def nmf(seed: int):
    """Reconstruction by scikit-learn's NMF."""
    return Reconstruction(
        NMF(RANK, random_state=seed), lambda v, h: non_negative_factorization(v, H=h, update_H=False)[0]
    )


def svd(seed: int):
    """Reconstruction by scikit-learn's TruncatedSVD."""
    return Reconstruction(TruncatedSVD(RANK, random_state=seed), lambda v, h: v @ np.linalg.pinv(h))


def ntf_c(seed: int):
    """NTF-C from pyttb."""
    return Ntf(AttributeTensor(), cp_apr, seed)


def ntf_s(seed: int):
    """NTF-S in NumPy."""
    return Ntf(ProgressionTensor(), multiplicative, seed)


@hookimpl
def harness_methods():
    builds = (nmf_svm, nmf, svd, ntf_c, ntf_s)
    return [Method(f"stock-{build.__name__.replace('_', '-')}", build, reusable=True) for build in builds]
