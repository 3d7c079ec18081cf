"""cmar, cbs and bayesfm from pyfim, prefixspan, scikit-learn and NumPy, at the built-ins' default settings.

prefixspan takes one code a visit, so the codes of a day are put in a row. That gives them an order, and so other
patterns than the built-ins find, wherever a day has several. There is no cap on the number of patterns.
"""

from itertools import combinations

import fim
import numpy as np
from prefixspan import PrefixSpan
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB

from harness import CodeMatrix, Method, VisitSequences, hookimpl, per_target

CRITICAL = 3.841459


def min_count(support, patients):
    return max(1, int(np.ceil(support * patients - 1e-9)))


def chi_square(both, matched, size, total):
    """Negative where the association is."""
    excess = float(total * both - matched * size)
    return total * excess * abs(excess) / (float(matched * size) * (total - matched) * (total - size) or 1)


class Cmar:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def fit(self, x, y):
        size = int(np.bincount(y).min())
        rows = np.concatenate([self.random.permutation(np.flatnonzero(y == c))[:size] for c in (0, 1)])
        x, y, total = x[rows], y[rows], 2 * size
        baskets = [[*codes, str(label)] for codes, label in zip(x.tolil().rows, y, strict=True)]
        sides = {None: "antecedent", "0": "consequent", "1": "consequent"}
        mined = fim.fpgrowth(
            baskets,
            "r",
            supp=-min_count(0.005, total),
            conf=50,
            zmin=2,
            zmax=4,
            report="ab",
            mode="o",
            appear=sides,
        )
        ranked = sorted((-a / p, -a, len(codes), tuple(sorted(codes)), int(c), p) for c, codes, a, p in mined)
        has, covered, better, self.rules = x.T.toarray() > 0, np.zeros(total, int), set(), []
        for confidence, both, length, codes, label, matched in ranked:
            better.add(codes)
            chi = chi_square(-both, matched, size, total)
            if chi <= CRITICAL or any(
                part in better for k in range(1, length) for part in combinations(codes, k)
            ):
                continue
            active = has[list(codes)].all(axis=0) & (covered < 4)
            if (y[active] == label).any():
                covered += active
                weight = chi**2 / chi_square(min(matched, size), matched, size, total)
                self.rules.append((list(codes), -confidence, weight if label else -weight))

    def decision_function(self, x):
        has, best, scores = x.T.toarray() > 0, np.zeros(x.shape[0]), np.zeros(x.shape[0])
        for codes, confidence, weight in self.rules:
            rows = np.flatnonzero(has[codes].all(axis=0))
            best[rows] = np.maximum(best[rows], confidence)
            scores[rows[best[rows] - confidence <= 0.2 + 1e-12]] += weight
        return scores


def in_a_row(x):
    return np.split(x.visits.indices, x.visits.indptr[x.indptr[1:-1]])


def frequent(x, support):
    search = PrefixSpan([codes.tolist() for codes in in_a_row(x)])
    search.maxlen = 3
    return {tuple(pattern) for _, pattern in search.frequent(min_count(support, len(x)))}


def matches(x, patterns):
    """Patients x patterns, sparse. Each patient takes all the patterns at once, through a table of next positions."""
    used = np.unique([code for pattern in patterns for code in pattern])
    column = np.full(len(x.codes) + 1, len(used))
    column[used.astype(int)], column[-1] = np.arange(len(used)), len(used) + 1
    steps = column[np.array([(*pattern, -1, -1)[:3] for pattern in patterns], int).reshape(-1, 3).T]
    rows = []
    for codes in in_a_row(x):
        never = len(codes) + 1
        after = np.full((never + 1, len(used) + 2), never)
        after[np.arange(len(codes)), column[codes]] = np.arange(1, never)
        after[:, -1] = np.arange(never + 1)
        after = np.minimum.accumulate(after[::-1])[::-1]
        rows.append(np.flatnonzero(after[after[after[0, steps[0]], steps[1]], steps[2]] < never))
    indptr = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array(
        (np.ones(indptr[-1], np.float32), np.concatenate(rows), indptr), (len(x), len(patterns))
    )


class Cbs:
    def fit(self, x, y):
        controls, cases = (frequent(x[y == label], 0.063) for label in (0, 1))
        own = sorted(controls - cases), sorted(cases - controls)
        lengths = [np.array([len(pattern) for pattern in patterns], float) for patterns in own]
        self.patterns = own[0] + own[1]
        self.weights = np.concatenate([-lengths[0] / lengths[0].sum(), lengths[1] / lengths[1].sum()])

    def decision_function(self, x):
        return matches(x, self.patterns) @ self.weights


class BayesFm:
    def fit(self, x, y):
        self.patterns = []
        for label in (0, 1):
            patterns = sorted(frequent(x[y == label], 0.006), key=lambda pattern: (len(pattern), pattern))
            found = matches(x, patterns)
            inside, outside = found[y == label].tocsc(), found[y != label].tocsc()
            both, others = np.diff(inside.indptr).tolist(), np.diff(outside.indptr).tolist()
            chi = [chi_square(a, a + b, inside.shape[0], len(y)) for a, b in zip(both, others, strict=True)]
            order = [index for index in np.lexsort((np.negative(both), others)) if chi[index] > CRITICAL]
            self.patterns += [patterns[index] for index in unsubsumed(inside, outside, order)]
        self.bayes = BernoulliNB().fit(matches(x, self.patterns), y) if self.patterns else None

    def decision_function(self, x):
        if self.bayes is None:
            return np.zeros(len(x))
        return self.bayes.predict_joint_log_proba(matches(x, self.patterns)) @ [-1, 1]


def unsubsumed(inside, outside, order):
    """The kept patterns of each patient are a set, so a pattern meets only those that hold all its patients."""
    kept, of_patient = {}, [set() for _ in range(inside.shape[0])]
    for index in order:
        members, others = (
            side.indices[side.indptr[index] : side.indptr[index + 1]].tolist() for side in (inside, outside)
        )
        wider = set.intersection(*sorted((of_patient[patient] for patient in members), key=len))
        others = set(others)
        if not any(kept[other] <= others for other in wider):
            kept[index] = others
            for patient in members:
                of_patient[patient].add(index)
    return kept


def cmar(seed: int):
    """CMAR from pyfim."""
    return per_target(CodeMatrix(), lambda: Cmar(seed), balanced=True)


def cbs(seed: int):
    """CBS from prefixspan."""
    return per_target(VisitSequences(), Cbs, balanced=True)


def bayesfm(seed: int):
    """BayesFM from prefixspan and scikit-learn."""
    return per_target(VisitSequences(), BayesFm, balanced=True)


@hookimpl
def harness_methods():
    return [Method(f"stock-{build.__name__}", build, reusable=True) for build in (cmar, cbs, bayesfm)]
