"""The miner beside pyfim, mlxtend and prefixspan, on simulated diagnoses. Each starts from its own input format."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import harness
from harness_plugins.methods.kernels.patterns import Shape, min_count, mine

ITEMS = 3


def ra_sequences(patients, ordered):
    histories = harness.load_dataset("ra-synthetic", patients=patients).labelled.histories
    features = harness.VisitSequences(ordered)
    features.fit(histories)
    return features.transform(histories)


def miner(sequences, count, shape):
    labels = np.zeros(len(sequences), int)
    return lambda: mine(sequences, labels, np.array([count]), shape, cap=10**7)


def supports(patterns, codes, key):
    found = zip(patterns.tolist(codes), patterns.patients.tolist(), strict=True)
    return {key(code for element in pattern for code in element): count for pattern, count in found}


@pytest.mark.parametrize("items", [ITEMS, 16], ids=["of 3", "of any size"])
def test_itemsets(race, scale, items):
    fim = pytest.importorskip("fim")
    x = ra_sequences(1000 * scale, ordered=False)
    count = int(min_count(0.005, len(x)))
    baskets = [visits[0] for visits in x.tolist() if visits]
    peers = {
        f"pyfim {name}": lambda name=name: getattr(fim, name)(baskets, supp=-count, zmax=items, report="a")
        for name in ("apriori", "eclat", "fpgrowth")
    }
    ours, theirs = race(miner(x, count, Shape(items, 1, items)), peers, target={"pyfim apriori": 2.5})
    found = supports(ours, x.codes, frozenset)
    for answer in theirs.values():
        assert found == {frozenset(codes): support for codes, support in answer}


def test_itemsets_of_a_frame(race, scale):
    from mlxtend.frequent_patterns import fpgrowth

    x = ra_sequences(1000 * scale, ordered=False)
    count = int(min_count(0.005, len(x)))
    frame = pd.DataFrame(x.visits.toarray(), columns=x.codes)
    peer = {"mlxtend fpgrowth": lambda: fpgrowth(frame, (count - 0.5) / len(frame), max_len=ITEMS)}
    ours, theirs = race(miner(x, count, Shape(ITEMS, 1, ITEMS)), peer, target=300)
    assert supports(ours, range(len(x.codes)), frozenset) == {
        codes: round(support * len(frame)) for support, codes in theirs["mlxtend fpgrowth"].to_numpy()
    }


@pytest.mark.parametrize("support", [0.063, 0.006])
def test_sequences(race, scale, support):
    """prefixspan takes one code a visit, so here every code is a visit of its own."""
    prefixspan = pytest.importorskip("prefixspan")
    x = ra_sequences(1000 * scale, ordered=True)
    indptr, codes = x.visits.indptr[x.indptr].astype(np.int64), x.visits.indices
    single = (x.visits.data, codes, np.arange(len(codes) + 1, dtype=codes.dtype))
    x = replace(x, indptr=indptr, visits=type(x.visits)(single, shape=(len(codes), len(x.codes))))
    count = int(min_count(support, len(x)))
    search = prefixspan.PrefixSpan([row.tolist() for row in np.split(codes, indptr[1:-1])])
    search.maxlen = ITEMS
    peer = {"prefixspan": lambda: search.frequent(count)}
    ours, theirs = race(miner(x, count, Shape(ITEMS, ITEMS, 1)), peer, target=100)
    assert supports(ours, range(len(x.codes)), tuple) == {
        tuple(codes): n for n, codes in theirs["prefixspan"]
    }
