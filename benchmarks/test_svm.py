"""The RBF SVM on eDRAM's features beside LIBSVM and oneDAL, and the whole of eDRAM's assessment."""

from functools import cache

import numpy as np
import pytest
from sklearn.decomposition import NMF
from sklearn.svm import SVC

import harness
from harness_plugins.methods import nmf_svm
from harness_plugins.methods.kernels import nmf, rbf_svm

C, GAMMA = 2.0, 0.03125
NEW_PATIENTS = 50_000  # as in the paper's timing
INTELEX = "scikit-learn-intelex"


@cache
def trained(scale):
    """The training patients, the fitted method, and their features."""
    train = harness.load_dataset("ra-synthetic", patients=1000 * scale).labelled
    model = nmf_svm.build(0)
    model.fit(train, train[:0])
    return train, model, features(model, train.histories)


@cache
def new_patients():
    return harness.load_dataset("ra-synthetic", seed=1, patients=NEW_PATIENTS).labelled.histories


def features(model, histories):
    return nmf.project(model.matrix.transform(histories), model.basis) * model.scale


def fit(kind, x, train):
    return kind(C=C, gamma=GAMMA, class_weight="balanced", cache_size=1000).fit(x, train.labels[:, 0])


def peers():
    return {"SVC": SVC, INTELEX: pytest.importorskip("sklearnex.svm").SVC}


def test_svm_fit(race, scale):
    train, _, x = trained(scale)
    ours, theirs = race(
        lambda: rbf_svm.fit_exact(x, rbf_svm.balanced_bounds(train.labels, train.at_risk, C), GAMMA),
        {name: lambda kind=kind: fit(kind, x, train) for name, kind in peers().items()},
        target={"SVC": 3, INTELEX: 1},
    )
    for peer in theirs.values():
        np.testing.assert_allclose(ours.decision(x[:500])[:, 0], peer.decision_function(x[:500]), atol=0.02)


@pytest.mark.parametrize(("name", "target", "share"), [("SVC", 50, 0.1), (INTELEX, 2, 1.0)])
def test_svm_scoring(race, scale, name, target, share):
    train, model, x = trained(scale)
    new, peer = features(model, new_patients()), fit(peers()[name], x, train)
    part = new[: int(share * len(new))]
    ours, theirs = race(
        lambda: model.machine.decision(new),
        {name: lambda: peer.decision_function(part)},
        target=target,
        peer_share=share,
    )
    np.testing.assert_allclose(ours[: len(part), 0], theirs[name], atol=0.02)


def test_nmf_svm_scores_50000_patients(race, scale):
    """Both sides start from histories, and have the same factors."""
    train, model, x = trained(scale)
    histories, svc, share = new_patients(), fit(SVC, x, train), 0.1
    part = histories[: int(share * len(histories))]
    factors = NMF(model.basis.shape[1])
    factors.components_ = np.ascontiguousarray(model.basis.T)
    ours, theirs = race(
        lambda: model.predict(histories),
        {
            "NMF.transform + SVC": lambda: svc.decision_function(
                factors.transform(model.matrix.transform(part)) * model.scale
            )
        },
        target=5,
        peer_share=share,
    )
    np.testing.assert_allclose(ours[: len(part), 0], theirs["NMF.transform + SVC"], atol=0.02)
