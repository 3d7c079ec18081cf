"""Rows and patients are counted apart, and what is published is judged by the patients."""

import itertools
import logging
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluations import METRICS, cohort_with, evaluation_of
from harness import Attrition
from harness.analysis.cohort import cohort_result
from harness.analysis.disclosure import published
from harness.analysis.figures import figures
from harness.analysis.leaderboard import leaderboard
from harness.analysis.small_counts import headcounts
from harness.analysis.warnings import recorded_warnings
from harness.core.cohort import FollowUp, Question
from harness.engine.splits import Split
from harness.report.cohort_tables import follow_up_in_words
from harness.report.formats import render
from harness.report.groups import group_table
from harness.results.figures import Figures
from records import summary

SITES, SEXES = ["a", "b", "c", ""], ["Female", "Male", "Sex unknown"]


def of_patients(person, labels, **fields):
    ids, cutoff = np.char.mod("p%05d", person), np.datetime64("2020-01-01") + np.arange(len(person))
    return cohort_with(np.asarray(labels, bool), patient=ids, cutoff=cutoff, simulated=False, **fields)


def evaluated(cohort, splits=None, **fields):
    labels = cohort.labelled.labels
    return evaluation_of(
        cohort, {"ref": labels + np.random.default_rng(0).normal(size=labels.shape)}, splits, **fields
    )


def exact_and_shown(cohort, splits=None, **fields):
    exact = summary(leaderboard(evaluated(cohort, splits, **fields), seed=0))
    return exact.datasets[0], published(exact).datasets[0]


def text_of(dataset):
    return summary(dataset).text() + render(summary(dataset), "markdown")


@given(st.lists(st.integers(0, 5), min_size=1, max_size=20), st.data())
def test_headcounts_never_count_more_patients_than_there_are(person, data):
    person, some = (
        np.array(person),
        data.draw(st.lists(st.booleans(), min_size=len(person), max_size=len(person))),
    )
    heads = headcounts(person, np.ones(len(person), bool))
    assert heads.sum() == pytest.approx(len(set(person)))
    assert any(some) * 1e-3 <= heads[some].sum() <= len(set(person[some])) + 1e-9


def test_forty_case_rows_of_four_patients_are_few():
    person = np.append(np.repeat(np.arange(4), 10), 4 + np.arange(400) // 2)
    asked = Question("Gout flares", "gout")
    cohort = of_patients(
        person, person < 4, question=asked, study={"title": "Gout flares", "outcome": {"codes": ["icd9:274"]}}
    )
    exact, shown = exact_and_shown(cohort)
    assert (exact.patients, exact.rows, exact.cases, exact.risk) == (204, 440, 40, pytest.approx(40 / 440))
    assert (shown.patients, shown.rows, shown.cases, shown.risk, shown.hidden) == (204, 440, None, None, True)
    assert {row.cases for row in shown.table_one} == {"hidden"}
    assert not shown.subgroups and not figures(evaluated(cohort)).methods["ref"].curves
    assert all(word in text_of(exact) and word not in text_of(shown) for word in ("Gout", "gout", "icd9:274"))


def test_the_same_rows_of_forty_patients_are_not():
    person = np.append(np.arange(40), 40 + np.arange(400) // 2)
    _, shown = exact_and_shown(of_patients(person, person < 40))
    assert (shown.patients, shown.rows, shown.cases, shown.hidden) == (240, 440, 40, False)


def test_rows_less_patients_does_not_count_a_few_who_came_back():
    person = np.append(np.arange(300), np.repeat([0, 1, 2], 20))
    _, shown = exact_and_shown(
        of_patients(person, np.arange(360) % 3 == 0, attrition=[Attrition("left", 50)])
    )
    assert (shown.rows, shown.patients, shown.in_source, shown.parts["test"].patients) == (
        360,
        None,
        None,
        None,
    )


def test_a_cell_of_many_rows_but_few_patients_hides_the_rates():
    person = np.append(np.repeat([0, 1], 15), 2 + np.arange(300) // 2)
    ill = person < 70
    scores = np.where(ill & (person > 1), 1.0, -1.0) + 3 * (person > 120) + np.arange(330) / 1000
    exact = summary(leaderboard(evaluation_of(of_patients(person, ill), {"ref": scores}), seed=0))
    metrics = published(exact).datasets[0].methods[0].metrics
    assert metrics["sensitivity"].hidden and not metrics["auroc"].hidden


def test_a_band_of_risk_holds_eleven_patients_however_many_rows_they_have():
    person = np.arange(600) // 5
    scores = np.random.default_rng(0).normal(size=120)[person] + (person < 50)
    evaluation = evaluation_of(of_patients(person, person < 50), {"ref": scores})
    exact = summary(leaderboard(evaluation, seed=0))
    roc = published(Figures(datasets=[figures(evaluation)]), exact).datasets[0].curve("ref", "roc")
    steps = np.rint(np.diff(roc, axis=0) * [70, 50])
    assert len(steps) > 1 and ((steps == 0) | (steps > 10)).all()


def test_the_flow_adds_up_and_withholds_rows_of_few_patients():
    steps = [Attrition("young", 30, rows=70, touched=45), Attrition("lost", 0, rows=40, touched=3)]
    person = np.arange(200) // 2
    cohort = of_patients(person, person < 30, attrition=steps, follow_up=FollowUp(40, 18, 300.0))
    exact, shown = exact_and_shown(cohort)
    assert (exact.in_source, shown.in_source) == (130, 130)
    assert [step.rows for step in shown.attrition] == [None, None]  # or their sum would give the second
    assert (shown.follow_up.lost, shown.follow_up.died) == (None, None)  # 18 rows may be nine patients'


def test_a_lone_small_step_takes_the_total_with_it():
    _, shown = exact_and_shown(
        of_patients(np.arange(90), np.arange(90) < 40, attrition=[Attrition("young", 4)])
    )
    assert (shown.patients, shown.in_source, shown.attrition[0].patients) == (90, None, None)


def test_the_risk_is_weighted():
    cohort = of_patients(np.arange(4), [1, 1, 0, 0], weight=np.array([1, 1.25, 1.25, 2.5]))
    assert cohort_result(cohort).risk == pytest.approx(0.375)


def stated(dataset, atoms):
    """Each published count of rows, as the kinds of row that it counts."""
    case, role, site, sex = atoms
    everybody, found = np.ones_like(case, bool), []
    sizes = [
        (dataset, everybody),
        (dataset.parts["training"], role < 2),
        (dataset.parts["tuning"], role == 1),
    ]
    sizes += [(dataset.parts["test"], role == 2)]
    levels = {name: sex == place for place, name in enumerate(SEXES)}
    levels |= {f"site: {name}" if name else "site unknown": site == place for place, name in enumerate(SITES)}
    sizes += [(row, levels[row.label] & (role == 2)) for row in dataset.subgroups if row.label in levels]
    for size, kinds in sizes:
        found += [kinds] * (size.rows is not None) + [kinds & (case == 1)] * (size.cases is not None)
    for row in dataset.table_one:
        kinds = (levels | {"Rows": everybody, "Patients": everybody}).get(row.characteristic.split(",")[0])
        for cell, ill in ((row.cases, 1), (row.controls, 0)) if kinds is not None else ():
            found += [kinds & (case == ill)] * (cell != "hidden")
    return np.array(found, float).reshape(-1, len(case))


def few_worked_out(dataset, person, *kinds):
    """The sets of 1 to 10 patients whose rows are counted by some sum and difference of the published counts."""
    shape = (2, 3, len(SITES), len(SEXES))
    atoms, atom = np.indices(shape).reshape(4, -1), np.ravel_multi_index(kinds, shape)
    known = stated(dataset, atoms)

    def subsets(axis):
        choices = itertools.product([False, True], repeat=shape[axis])
        return [np.array(choice)[atoms[axis]] for choice in choices]

    sets = np.array([a & b & c for a in subsets(0) for b in subsets(1) for c in subsets(2) + subsets(3)])
    follows = np.isclose(sets @ np.linalg.pinv(known) @ known, sets, atol=1e-6).all(axis=1)
    return {count for one in sets[follows] if 0 < (count := len(set(person[one[atom]]))) <= 10}


def split_cohort(seed, patients, most_rows):
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(patients), random.integers(1, most_rows + 1, patients))
    site, sex = (
        random.choice(len(odds), patients, p=random.dirichlet(odds))[person]
        for odds in ([5, 3, 1, 0.3], [4, 4, 0.2])
    )
    role, case = random.choice(3, patients, p=[0.5, 0.15, 0.35])[person], random.random(len(person)) < 0.3
    cohort = of_patients(person, case, strata={"site": np.array(SITES)[site]})
    histories = replace(cohort.labelled.histories, sex=np.where(sex == 2, -1, sex))
    cohort = replace(cohort, labelled=replace(cohort.labelled, histories=histories))
    split = Split(*(np.flatnonzero(role == part) for part in range(3)))
    return exact_and_shown(cohort, [split], subgroups=["site"]), (person, case.astype(int), role, site, sex)


@given(st.integers(0, 10**6), st.sampled_from([60, 150, 400, 900]), st.sampled_from([1, 4]))
def test_no_sum_or_difference_of_the_counts_is_of_few_patients(seed, patients, most_rows):
    (_, shown), rows = split_cohort(seed, patients, most_rows)
    assert few_worked_out(shown, *rows) == set()


def test_the_exact_counts_do_give_few_away_and_the_published_are_not_all_hidden():
    (exact, shown), rows = split_cohort(1, 900, 1)
    assert few_worked_out(exact, *rows)
    assert any(row.cases for row in shown.subgroups if row.variable == "site")


def test_a_rare_level_or_target_is_not_named():
    labels = np.random.default_rng(0).random((300, 4)) < [0.3, 0.3, 0.3, 0.02]
    site = np.where(np.arange(300) < 3, "Tiny Island", "Mainland")
    study = {"outcome": {"targets": {f"t{target}": [f"icd9:{target}00"] for target in range(4)}}}
    cohort = of_patients(np.arange(300), labels, strata={"site": site}, study=study)
    exact, shown = exact_and_shown(cohort, subgroups=["site"])
    assert all(word in text_of(exact) and word not in text_of(shown) for word in ("Tiny", "t3", "icd9:300"))
    assert [row.name for row in shown.by_target] == ["t0", "t1", "t2"]
    assert sum(row.cases is None for row in shown.by_target) == 1  # or their sum would give the fourth's


def test_a_group_whose_cases_are_hidden_has_no_calibration_to_give_them_away():
    site = np.repeat(["a", "b", "c"], [300, 90, 15])
    exact, shown = exact_and_shown(
        of_patients(np.arange(405), np.arange(405) % 3 == 0, strata={"site": site}), subgroups=["site"]
    )
    for dataset, names in ((exact, ["a", "b"]), (shown, ["a"])):
        rows = [row for row in dataset.subgroups if row.variable == "site"]
        assert [row.name for row in rows if row.result("ref", "observed-expected")] == names
        assert [row.name for row in rows if row.result("ref", "auroc")] == ["a", "b"]


def test_a_warning_is_published_without_what_it_quotes(caplog):
    log = logging.getLogger("harness.anywhere")
    with recorded_warnings() as warnings:
        log.warning("%s has %d ids twice, or %.0f%%", "/home/ann/x.csv", 3, 1.5)
        log.warning("%s", "Smith is not a code")
        log.warning("Smith is not a date")
        log.warning("%s", "Smith is no sex", extra={"wording": "a sex is unknown"})
        log.warning("%s", "A note")
    cohort = of_patients(np.arange(90), np.arange(90) < 40, notes=["A note"])
    exact, shown = exact_and_shown(cohort, warnings=warnings)
    assert [one.text for one in exact.warnings] == caplog.messages
    first, second, third, *rest = [one.text for one in shown.warnings]
    assert [first, *rest] == ["… has … ids twice, or …%", "a sex is unknown", "A note"]
    assert second == third and "Smith" not in text_of(shown)


@pytest.mark.parametrize("simulated", [False, True])
def test_a_study_is_published_without_hosts_queries_and_absolute_paths(simulated):
    source = {
        "database": "postgresql://ann@ward-7/db",
        "patients": {"path": "/srv/ward-7/people.csv"},
        "events": [{"sql": "SELECT * FROM t WHERE id <> 'ward-7'"}, {"path": "records/*.csv"}],
    }
    study = {"source": source, "design": {"prevalence": 0.00012}}
    cohort = replace(of_patients(np.arange(90), np.arange(90) < 40, study=study), simulated=simulated)
    exact, shown = exact_and_shown(cohort)
    assert exact.study == study and "ward-7" not in text_of(shown)
    assert shown.study["design"] == study["design"]
    assert [shown.study["source"]["patients"], shown.study["source"]["events"][1]] == [
        {"path": "people.csv"},
        {"path": "records/*.csv"},
    ]


def test_the_rows_of_few_do_not_follow_from_the_dates_times_the_source():
    person = np.arange(200) // 2  # on two dates
    few, other = Attrition("excluded", 3, rows=6, touched=3), Attrition("ill", 40, rows=80, touched=40)
    large = Attrition("young", 100, rows=200, touched=100)
    _, shown = exact_and_shown(of_patients(person, person < 30, attrition=[few, other, large]))
    assert (shown.in_source, [step.rows for step in shown.attrition]) == (243, [None, None, 200])


def test_the_rows_do_not_give_a_source_that_is_hidden():
    person = np.append(np.arange(300), [0, 1, 2])
    steps = [Attrition("young", 50, rows=397, touched=347)]
    _, shown = exact_and_shown(of_patients(person, np.arange(303) % 3 == 0, attrition=steps))
    assert (shown.patients, shown.in_source, shown.attrition[0].rows) == (None, None, None)


def sites_with_figures(evaluation, method):
    """In the summary and in the plots, which must agree."""
    exact = summary(leaderboard(evaluation, seed=0))
    plotted = published(Figures(datasets=[figures(evaluation)]), exact).datasets[0].methods[method].subgroups
    rows = [row for row in published(exact).datasets[0].subgroups if row.variable == "site"]
    names = [row.name for row in rows if row.result(method, evaluation.default_ranking.name)]
    assert [f"site: {name}" for name in names] == [label for label in plotted if label.startswith("site")]
    return names


def test_an_interval_that_rests_on_a_hidden_count_alone_is_withheld():
    site, ill = np.repeat(["a", "b", "c"], [300, 90, 15]), np.arange(405) % 3 == 0
    noise = np.random.default_rng(0).normal(size=405)
    scores = {"ref": ill + noise, "constant": np.zeros(405), "perfect": 99 * ill + noise}
    cohort = of_patients(np.arange(405), ill, strata={"site": site})
    evaluation = evaluation_of(cohort, scores, subgroups=["site"])
    assert [sites_with_figures(evaluation, name) for name in scores] == [["a", "b"], ["a"], ["a"]]


def test_two_scores_do_not_give_a_sites_small_cell():
    site, ill = np.repeat(["a", "b", "c"], [600, 240, 120]), np.arange(960) % 2 == 0
    flagged = (np.arange(960) % 4 < 2) & (np.arange(960) < 852)  # three cases of c
    cohort = of_patients(np.arange(960), ill, strata={"site": site})
    evaluation = evaluation_of(cohort, {"ref": flagged - 0.5}, subgroups=["site"])
    assert sites_with_figures(evaluation, "ref") == ["a"]


def test_recall_does_not_count_the_few_that_a_site_missed():
    site, labels = np.repeat(["a", "b", "c"], [600, 240, 120]), np.eye(3, dtype=bool)[np.arange(960) % 3]
    missed = (np.arange(960) % 2 == 0) & (np.arange(960) < 848)  # four of c
    cohort = of_patients(np.arange(960), labels, strata={"site": site})
    scores = {"ref": (labels ^ missed[:, None]) * 1.0}
    evaluation = evaluation_of(cohort, scores, ranking=METRICS["recall@1"], subgroups=["site"])
    assert sites_with_figures(evaluation, "ref") == ["a"]
    shown = published(summary(leaderboard(evaluation, seed=0))).datasets[0]
    cells = {row[0]: row[-1] for row in group_table(shown, shown.subgroups, "ref").rows}
    assert cells["site: a"].startswith("0.500") and cells["site: c"] == "hidden"


@pytest.mark.parametrize(("tuning", "hidden"), [(15, True), (60, False)])
def test_a_constant_risk_does_not_give_the_few_cases_that_it_was_fitted_to(tuning, hidden):
    rows, ill = np.arange(600), np.arange(600) % 3 == 0
    scores = {"ref": ill + np.random.default_rng(0).normal(size=600), "constant": np.zeros(600)}
    split = Split(rows[tuning:300], rows[:tuning], rows[300:])
    exact = summary(leaderboard(evaluation_of(of_patients(rows, ill), scores, [split]), seed=0))
    found = {
        one.name: one.metrics["observed-expected"].hidden for one in published(exact).datasets[0].methods
    }
    assert found == {"ref": False, "constant": hidden}


@pytest.mark.parametrize(
    ("died", "words"), [(0, "lost."), (30, "lost, 30 patients died without the outcome.")]
)
def test_a_source_with_no_deaths_is_not_said_to_have_had_none(died, words):
    cohort = of_patients(np.arange(90), np.arange(90) < 40, follow_up=FollowUp(20, died, 300.0))
    assert follow_up_in_words(cohort_result(cohort))[-1].endswith(f"20 patients {words}")


def test_a_group_with_no_case_has_no_risk():
    site, ill = np.repeat(["a", "b"], [300, 60]), np.arange(360) < 100
    _, shown = exact_and_shown(of_patients(np.arange(360), ill, strata={"site": site}), subgroups=["site"])
    risks = {row[0]: row[3] for row in group_table(shown, shown.subgroups, "ref").rows}
    assert (risks["site: a"], risks["site: b"]) == ("33.3%", "0%")
