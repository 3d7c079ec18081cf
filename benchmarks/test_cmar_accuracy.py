"""CMAR's accuracy on six UCI sets beside Table 3 of Li, Han and Pei (ICDM 2001)."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr
from scipy.stats.contingency import crosstab
from sklearn.model_selection import RepeatedStratifiedKFold

from builders import histories, public_data
from harness import VisitSequences
from harness_plugins.methods import cmar

MAX_ITEMS = 6
SETS = {  # file: the paper's accuracy, the class's column, columns to ignore, nominal columns
    "breast-cancer-wisconsin": (96.4, 10, [0], []),
    "heart": (82.2, 13, [], [1, 2, 5, 6, 8, 12]),
    "iris": (94.0, 4, [], []),
    "pima-indians-diabetes": (75.1, 8, [], []),
    "tic-tac-toe": (99.2, 9, [], range(9)),
    "wine": (95.0, 0, [], []),
}


def entropy(counts):
    return entr(counts / counts.sum(axis=-1, keepdims=True)).sum(axis=-1) / np.log(2)


def mdl_cuts(values, labels):
    """Fayyad and Irani's recursive split by entropy, which stops by minimum description length."""
    levels = np.unique(values)
    if len(levels) < 2:
        return []
    left = crosstab(values, labels).count.cumsum(axis=0)
    whole, left, right = left[-1], left[:-1], left[-1] - left[:-1]
    after = sum(side.sum(axis=1) * entropy(side) for side in (left, right))
    best = after.argmin()
    k, k_left, k_right = (np.count_nonzero(side) for side in (whole, left[best], right[best]))
    h, h_left, h_right = (entropy(side) for side in (whole, left[best], right[best]))
    cost = np.log2(len(values) - 1) + np.log2(3**k - 2) - (k * h - k_left * h_left - k_right * h_right)
    if len(values) * h - after[best] <= cost:
        return []
    cut = levels[best : best + 2].mean()
    low = values < cut
    return [*mdl_cuts(values[low], labels[low]), cut, *mdl_cuts(values[~low], labels[~low])]


def as_codes(table, nominal, labels, train):
    """One code for each attribute's value or interval; none for a missing value or an attribute left whole."""
    coded = table[list(nominal)].astype(str)
    for name, column in table.drop(columns=nominal).items():
        known = column.iloc[train].dropna()
        if cuts := mdl_cuts(known.to_numpy(), labels[known.index]):
            coded[name] = pd.cut(column, [-np.inf, *cuts, np.inf])
    return histories(
        [
            [f"{name}={value}" for name, value in row.items() if pd.notna(value)]
            for row in coded.to_dict("records")
        ]
    )


SHORT = pytest.mark.xfail(reason="weak rules outvote the exact ones: see docs/methods/rules.md", strict=True)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[SHORT] * (name == "tic-tac-toe")) for name in SETS]
)
def test_cmar_accuracy(name, record):
    published, target, ignored, nominal = SETS[name]
    path = public_data("uci-rules") / f"{name}.csv"
    table = pd.read_csv(path, header=None, sep=" " if name == "heart" else ",", na_values="?")
    labels, table = pd.factorize(table[target], sort=True)[0], table.drop(columns=[target, *ignored])
    right = []
    for train, test in RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=0).split(table, labels):
        rows, features = as_codes(table, nominal, labels, train), VisitSequences(ordered=False)
        features.fit(rows[train])
        x = features.transform(rows)
        classifier = cmar.build(0, min_support=0.01, max_items=MAX_ITEMS, undersample=False).make_classifier()
        classifier.fit(x[train], labels[train])
        right.extend(classifier.predict(x[test]) == labels[test])
    accuracy = 100 * np.mean(right)
    record("the paper", accuracy, published, unit="%")
    assert accuracy == pytest.approx(published, abs=3)
