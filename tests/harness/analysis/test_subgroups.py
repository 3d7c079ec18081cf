import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from evaluations import METRICS, cohort_with, evaluation_of
from harness.analysis.groupings import by_age
from harness.analysis.leaderboard import leaderboard
from harness.analysis.subgroups import by_subgroup
from harness.engine.splits import make_splits
from runs import run_toys


def of_unknown_age(labels, sex):
    cohort = cohort_with(labels)
    histories = replace(cohort.labelled.histories, age=np.full(len(sex), np.nan), sex=sex)
    return replace(cohort, labelled=replace(cohort.labelled, histories=histories))


def test_a_band_starts_on_the_birthday_and_the_unknown_are_in_none():
    bands = by_age(np.array([17.99, 18, 80, np.nan]))
    assert [[*bands.levels, None][level] for level in bands.level] == [
        "Under 18",
        "18 to 44",
        "80 and over",
        None,
    ]


def test_each_group_gets_its_own_auroc_whatever_the_scale_of_each_fold():
    random = np.random.default_rng(0)
    labels, sex = random.random(400) < 0.4, random.integers(2, size=400)
    scores, cohort = labels * 2.0 * sex + random.normal(size=400), of_unknown_age(labels, sex)
    splits = make_splits("d", cohort, folds=2, repeats=2)
    results = by_subgroup(evaluation_of(cohort, {"a": [scores, scores + 100, -scores, -scores]}, splits))["a"]
    assert list(results) == ["Female", "Male"]
    for code, result in enumerate(results.values()):
        parts = [split.test[sex[split.test] == code] for split in splits[:2]]
        each = [roc_auc_score(labels[rows], scores[rows]) for rows in parts]
        expected = np.average(each, weights=[labels[rows].sum() for rows in parts])
        assert result.mean == pytest.approx(expected, abs=5e-4)
        assert result.ci[0] < expected < result.ci[1]


@pytest.mark.parametrize(("targets", "metric"), [(1, "auroc"), (8, "recall@5")])
def test_a_group_of_everybody_has_the_leaderboards_interval(targets, metric):
    random = np.random.default_rng(0)
    labels = random.random((200, targets)) < 0.3
    evaluation = evaluation_of(
        of_unknown_age(labels, np.zeros(200)), {"a": labels + random.normal(size=labels.shape)}
    )
    expected = leaderboard(evaluation, seed=0).methods[0].metrics[metric].ci
    assert by_subgroup(evaluation)["a"]["Female"].ci == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(("cases", "controls", "shown"), [(11, 11, True), (10, 50, False), (50, 10, False)])
def test_a_group_needs_eleven_cases_and_eleven_controls(cases, controls, shown):
    labels = np.arange(cases + controls) < cases
    cohort = of_unknown_age(labels, np.zeros(len(labels)))
    assert bool(by_subgroup(evaluation_of(cohort, {"a": np.arange(len(labels)) % 7.0}))["a"]) == shown


def test_each_target_has_a_row_of_those_at_risk_with_its_own_weighted_auroc():
    random = np.random.default_rng(0)
    labels, at_risk, weight = (
        random.random((500, 3)) < 0.3,
        random.random((500, 3)) < 0.8,
        random.uniform(1, 3, 500),
    )
    scores, cohort = (
        labels * np.array([0, 1, 3]) + random.normal(size=labels.shape),
        cohort_with(labels, weight=weight),
    )
    cohort = replace(cohort, labelled=replace(cohort.labelled, at_risk=at_risk))
    evaluation = evaluation_of(cohort, {"a": scores}, target_metrics=[METRICS["auroc"]])
    rows = leaderboard(evaluation, seed=0).by_target
    assert len(rows) == 3
    for row, ill, score, among in zip(rows, labels.T, scores.T, at_risk.T, strict=True):
        assert (row.rows, row.cases) == (among.sum(), ill[among].sum())
        assert row.risk == pytest.approx(np.average(ill[among], weights=weight[among]))
        expected = roc_auc_score(ill[among], score[among], sample_weight=weight[among])
        assert row.result("a", "auroc").mean == pytest.approx(expected)


def test_the_terminal_has_a_row_for_each_site_and_a_small_site_takes_another_with_it():
    site = np.repeat(["east", "north", "south", "west"], [200, 100, 150, 24])
    cohort = cohort_with(np.arange(474) % 3 == 0, strata={"site": site}, simulated=False)
    run = run_toys("means", cohort, protocol="leave-one-out", by="site", debug=True)
    assert re.search(r"site: east +200 +67 +0\.\d+ \(.*\n.*\n.*\nsite: west +24 +8 +too few", str(run))
    shown = {row.name: row for row in run.published.datasets[0].subgroups if row.variable == "site"}
    assert [name for name, row in shown.items() if row.cases is None] == ["north", "west"]
    assert [name for name, row in shown.items() if row.methods] == ["east", "south"]
