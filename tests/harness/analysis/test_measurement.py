from collections import defaultdict
from dataclasses import replace
from itertools import permutations
from statistics import fmean, variance

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from evaluations import METRICS, cohort_with, evaluation_of
from harness import Metric, Predictions, Sampling
from harness.analysis.measurement import Measurer
from harness.engine.splits import make_splits


def measured(evaluation, metric="auroc"):
    measurer = Measurer(evaluation, seed=0)
    return [measurer.measure(method)[metric] for method in evaluation.methods]


def noisy_scores(seed, cohort, splits, own=0.3):
    """Part of the noise belongs to the patient, and `own` to each split's model. Rounded, for ties."""
    random, labels = np.random.default_rng(seed), cohort.labelled.labels
    noise = random.normal(size=labels.shape) + own * random.normal(size=(len(splits), *labels.shape))
    return (labels - 0.5 + noise).round(1)


def variance_of_a_difference(labels, unit, splits, first, second):
    """The formula of docs/evaluation.md for AUROC, in plain Python."""

    def auroc_and_influences(scores, test, rows):
        cases, controls = ([scores[i] for i in test if labels[i] == ill] for ill in (True, False))

        def placement(score, ill):
            return fmean(((score > x) == ill) if score != x else 0.5 for x in (controls if ill else cases))

        auroc, g = fmean(placement(score, True) for score in cases), defaultdict(float)
        for i in rows:
            g[unit[i]] += (placement(scores[i], labels[i]) - auroc) / len(cases if labels[i] else controls)
        return auroc, g

    def difference(k, rows):
        (a, g), (b, h) = (auroc_and_influences(one[k], splits[k].test, rows) for one in (first, second))
        return a - b, {i: g[i] - h[i] for i in g}

    folds, repeats = splits[-1].fold + 1, splits[-1].repeat + 1
    values, g = defaultdict(list), defaultdict(dict)
    for k, split in enumerate(splits):
        value, influences = difference(k, split.test)
        values[split.repeat].append(value)
        g[split.repeat] |= influences
    ill = {unit[i] for i in range(len(labels)) if labels[i]}
    w = {i: len(part) / (len(part) - folds) for part in (ill, set(unit) - ill) for i in part}
    from_patients = sum(w[i] * (fmean(one[i] for one in g.values()) / folds) ** 2 for i in w)
    pairs = [
        (w[i], tuned, g[split.repeat][i])
        for k, split in enumerate(splits)
        for i, tuned in difference(k, split.tuning)[1].items()
    ]
    r = sum(w * (a - b) ** 2 for w, a, b in pairs) / sum(w * (a**2 + b**2) for w, a, b in pairs)
    trained = list(permutations([set(split.train) for split in splits[:folds]], 2))
    s = sum(len(a & b) for a, b in trained) / sum(len(a) for a, _ in trained)
    between = fmean(variance(one) / folds for one in values.values())
    return (1 + min(1, r / (1 - s))) * from_patients + max(0, between - from_patients) / repeats


@settings(max_examples=12)
@given(
    st.integers(0, 999), st.integers(3, 5), st.integers(1, 2), st.integers(1, 2), st.sampled_from([0.2, 1])
)
def test_a_cross_validated_difference_follows_the_formula(seed, folds, repeats, size, own):
    labels, unit = np.arange(130) % 3 == 0, np.arange(130) // size
    cohort = cohort_with(labels, matched_set=unit if size > 1 else None)
    splits = make_splits("d", cohort, folds=folds, repeats=repeats, seed=seed)
    scores = {name: noisy_scores([seed, ord(name)], cohort, splits, own) for name in "ab"}
    first, second = measured(evaluation_of(cohort, scores, splits))
    lists = [one[..., 0].tolist() for one in scores.values()]
    expected = variance_of_a_difference(labels.tolist(), unit.tolist(), splits, *lists)
    assert (first - second).estimate().error ** 2 == approx(expected)


@pytest.mark.parametrize(
    ("own", "tuning", "inflation"), [(0, 999, 1), (99, 999, 2), (0, 1, 2), (0, 0, 2)], ids=str
)
@pytest.mark.parametrize(("targets", "metric"), [(1, "brier"), (8, "recall@5"), (8, "auroc")])
def test_the_variance_doubles_for_unstable_models_or_too_few_tuning_rows(
    own, tuning, inflation, targets, metric
):
    cohort = cohort_with(np.random.default_rng(0).random((800, targets)) < 0.3)
    splits = [replace(split, tuning=split.tuning[:tuning]) for split in make_splits("d", cohort)]
    [one] = measured(evaluation_of(cohort, {"a": noisy_scores(0, cohort, splits, own)}, splits), metric)
    assert one.instability.inflation == approx(inflation, abs=0.15)


def test_the_variance_doubles_with_two_folds():
    cohort = cohort_with(np.arange(400) % 2 == 0)
    splits = make_splits("d", cohort, folds=2)
    [stable] = measured(evaluation_of(cohort, {"a": noisy_scores(0, cohort, splits, own=0)}, splits))
    assert stable.instability.inflation == 2


def test_a_single_split_gives_the_published_variance_of_the_wfns_grades():
    grades = np.repeat([1.0, 2, 3, 4, 5] * 2, [2, 12, 1, 8, 18, 37, 20, 3, 8, 4])
    [wfns] = measured(evaluation_of(cohort_with(np.arange(113) < 41), {"wfns": grades}))
    assert (wfns.estimate().value, wfns.estimate().error ** 2) == approx(
        (0.823678861789, 0.00146991470882363)
    )


@pytest.mark.parametrize("influence", [METRICS["auroc"].influence, None], ids=["influence", "bootstrap"])
def test_copies_of_a_patient_in_one_unit_add_no_information(influence):
    labels, metric = np.arange(100) < 40, Metric("mine", METRICS["auroc"].compute, influence=influence)
    scores = labels + np.random.default_rng(0).normal(size=100)
    [once] = measured(evaluation_of(cohort_with(labels), {"a": scores}))
    copied = cohort_with(np.tile(labels, 4), matched_set=np.tile(np.arange(100), 4))
    [often] = measured(evaluation_of(copied, {"a": np.tile(scores, 4)}, ranking=metric), "mine")
    assert often.estimate().error == approx(once.estimate().error, rel=1e-9 if influence else 0.1)


@pytest.mark.parametrize(
    ("patients", "protocol", "sampling"),
    [(400, "kfold", Sampling()), (400, "kfold", Sampling(on_outcome=True)), (30_000, "holdout", Sampling())],
    ids=["cohort", "case-control", "m out of n"],
)
def test_a_plain_metric_is_resampled_to_the_error_that_its_influence_gives(patients, protocol, sampling):
    cohort = cohort_with(np.arange(patients) % 4 == 0, sampling=sampling)
    splits = make_splits("d", cohort, protocol)
    scores = {name: noisy_scores(0, cohort, splits, own) for name, own in (("a", 0), ("b", 0.3))}
    evaluation = evaluation_of(cohort, scores, splits, Metric("plain", METRICS["ppv"].compute))
    measurer = Measurer(evaluation, seed=0)
    first, second = map(measurer.measure, evaluation.methods)
    errors = [
        [one.estimate().error for one in (first[name], first[name] - second[name])]
        for name in ("plain", "ppv")
    ]
    assert errors[0] == approx(errors[1], rel=0.15)


@pytest.mark.parametrize(("sampling", "error"), [(Sampling(), 0.05), (Sampling(on_outcome=True), 0)])
def test_the_share_of_cases_varies_only_where_the_design_leaves_it_free(sampling, error):
    cohort = cohort_with(np.arange(100) < 50, sampling=sampling)
    [flags_all] = measured(evaluation_of(cohort, {"a": np.ones(100)}), "accuracy")
    assert flags_all.estimate().error == approx(error, abs=1e-3)


def test_a_fold_where_the_metric_is_undefined_is_left_out():
    cohort = cohort_with(np.arange(200) % 2 == 0)
    splits = make_splits("d", cohort)
    scores = noisy_scores(0, cohort, splits)
    scores[0] = -1  # flags nobody
    result = measured(evaluation_of(cohort, {"a": scores}, splits), "ppv")[0].result()
    assert result.folds[0] is None
    assert result.ci[0] < result.mean == approx(fmean(result.folds[1:]))


def test_one_case_a_fold_gives_a_figure_and_no_interval():
    cohort = cohort_with(np.arange(50) < 5)
    splits = make_splits("d", cohort)
    result = measured(evaluation_of(cohort, {"a": noisy_scores(0, cohort, splits)}, splits))[0].result()
    assert result.mean > 0
    assert result.ci is None


def test_an_influence_of_the_wrong_length_is_reported_and_gives_no_interval(caplog):
    metric = Metric("short", METRICS["auroc"].compute, influence=lambda fold, patients: np.zeros(3))
    evaluation = evaluation_of(cohort_with(np.arange(20) < 9), {"a": np.arange(20.0)}, ranking=metric)
    assert measured(evaluation, "short")[0].result().ci is None
    assert caplog.text.count("the metric short failed on a") == 1


def test_a_patients_rows_are_one_unit_without_being_a_matched_set():
    labels = np.arange(100) < 40
    scores = labels + np.random.default_rng(0).normal(size=100)
    [once] = measured(evaluation_of(cohort_with(labels), {"a": scores}))
    copied = cohort_with(np.tile(labels, 4), patient=np.tile(np.arange(100), 4).astype(str))
    [often] = measured(evaluation_of(copied, {"a": np.tile(scores, 4)}))
    assert often.estimate().error == approx(once.estimate().error)


@pytest.mark.parametrize("targets", [1, 7])
def test_weights_give_the_figures_and_errors_of_so_many_rows_a_patient(targets):
    random = np.random.default_rng(0)
    labels, copies = random.random((400, targets)) < 0.3, random.integers(1, 4, 400)
    cohort, row = cohort_with(labels, weight=copies * 1.0), np.arange(400).repeat(copies)
    splits = make_splits("d", cohort)
    scores, plain = noisy_scores(0, cohort, splits, 0.1), Metric("plain", METRICS["auroc"].compute)
    of_copies = [
        replace(
            one, **{part: np.flatnonzero(np.isin(row, getattr(one, part))) for part in ("tuning", "test")}
        )
        for one in splits
    ]
    weighted, copied = (
        Measurer(one, 0).measure(one.methods[0])
        for one in (
            evaluation_of(cohort, {"a": scores}, splits, plain),
            evaluation_of(replace(cohort[row], weight=None), {"a": scores[:, row]}, of_copies, plain),
        )
    )
    for name, one in weighted.items():
        ours, theirs = one.estimate(), copied[name].estimate()
        assert ours.value == approx(theirs.value)
        assert ours.error == approx(theirs.error, rel={"plain": 0.2, "auprc": 0.05}.get(name, 0.02))


@pytest.mark.parametrize("name", ["calibration-slope", "observed-expected"])
def test_a_pooled_metric_is_that_of_each_repeat_as_a_whole(name):
    cohort = cohort_with(np.arange(200) < 10)  # two cases a fold
    splits = make_splits("d", cohort, repeats=2)
    evaluation = evaluation_of(cohort, {"a": 2 * noisy_scores(0, cohort, splits)}, splits)
    folds, result = evaluation.methods[0].folds, measured(evaluation, name)[0].result()
    whole = fmean(METRICS[name].compute(Predictions.joined(part)) for part in (folds[:5], folds[5:]))
    assert result.ci[0] < result.mean == approx(whole)


def test_a_score_that_is_constant_in_each_fold_has_no_slope():
    cohort = cohort_with(np.arange(203) < 41)
    scores = np.arange(5.0)[:, None].repeat(203, axis=1) / 100
    evaluation = evaluation_of(cohort, {"a": scores}, make_splits("d", cohort))
    assert measured(evaluation, "calibration-slope")[0].result().mean is None


def across_sites(sizes, strengths, shares):
    site = np.repeat(np.arange(len(sizes)), sizes)
    random = np.random.default_rng(0)
    labels = random.random(len(site)) < np.take(shares, site)
    cohort = cohort_with(labels, strata={"site": site.astype(str)})
    splits = make_splits("d", cohort, "leave-one-out", by="site")
    scores = np.take(strengths, site) * (labels - 0.5) + random.normal(size=len(site))
    return evaluation_of(cohort, {"a": [scores] * len(splits)}, splits, by="site"), site, labels, scores


def test_sites_count_by_their_size_and_one_with_no_case_still_counts_where_it_can():
    evaluation, site, labels, scores = across_sites([900, 100, 50, 40], [2, 0, 1, 1], [0.3, 0.5, 0.3, 0])
    each = [roc_auc_score(labels[site == one], scores[site == one]) for one in range(3)]
    found = {
        name: one.result() for name, one in Measurer(evaluation, 0).measure(evaluation.methods[0]).items()
    }
    assert found["auroc"].mean == approx(np.average(each, weights=np.bincount(site, labels)[:3]))
    assert found["brier"].mean == approx(np.square(expit(scores) - labels).mean())
    assert found["sensitivity"].mean == approx((scores > 0)[labels].mean())
    assert found["sensitivity"].uses_decisions


def test_large_sites_that_differ_give_the_t_interval_of_their_figures():
    evaluation, *_ = across_sites([2000] * 4, [0.5, 1, 1.5, 2], [0.5] * 4)
    result = measured(evaluation)[0].result()
    assert result.ci == approx(stats.ttest_1samp(result.folds, 0).confidence_interval(), abs=0.005)
