"""Whom `predict` scores, its reasons, and the equation that `show` gives for its numbers."""

import json
import math
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from practice import DAY, OUTCOME, PLANTED, records, source, study

import harness
from builders import ROOT

pytestmark = pytest.mark.usefixtures("in_this_process")

PATIENTS, EVENTS, TESTS = records()
BEFORE = EVENTS[EVENTS.day <= DAY]
ADULTS = set(PATIENTS.id[PATIENTS.born <= "1992-01-01"])
EXTRACT = {"source": source(PATIENTS, BEFORE, TESTS)}


def having(code, events=BEFORE):
    return set(events.id[events.code == code])


def test_it_scores_whom_the_study_took_and_counts_the_rest():
    trained = study(outcome={"codes": [OUTCOME], "among": ["icd9:401"], "exclude": ["icd9:250"]})
    harness.fit("age-sex", trained, "model.zip")
    scored = harness.predict("model.zip", EXTRACT, DAY)
    assert set(scored.patient) == ADULTS & having("401.9") - having("250.00") - having("714.0")
    left_out = scored.attrs["left_out"]
    assert left_out["younger than 18 (min_age)"] == len(PATIENTS) - len(ADULTS)
    assert sum(left_out.values()) + len(scored) == len(PATIENTS)
    assert len(harness.predict("model.zip", EXTRACT, DAY, everybody=True)) == len(PATIENTS)
    with pytest.raises(harness.BadInput, match=r"Nobody .*min_history_days.*--everybody"):
        harness.predict("model.zip", EXTRACT, "2007-06-01")


def test_with_several_targets_a_patient_is_scored_for_those_that_would_be_new():
    model = harness.fit("prevalence", study(outcome={"targets": {"ra": [OUTCOME], "cold": ["icd9:460"]}}))
    scored = harness.predict(model, EXTRACT, DAY).groupby("target").patient.agg(set)
    assert scored.to_dict() == {"ra": ADULTS - having("714.0"), "cold": ADULTS - having("460")}
    healthy = {"source": source(PATIENTS, BEFORE[BEFORE.code != "714.0"], TESTS)}
    assert set(harness.predict(model, healthy, DAY).query("target == 'ra'").patient) == ADULTS


@pytest.mark.parametrize("which", ["each", "first"])
def test_a_model_trained_at_records_is_for_those_who_have_one_that_day(which):
    outcome = {"codes": [OUTCOME], "recurrent": True}
    model = harness.fit("prevalence", study(0, outcome, date={which: ["lab:sbp"]}, min_age=None))
    expected = set(TESTS.id[TESTS.day == "2009-12-22"])
    if which == "first":
        expected -= set(TESTS.id[TESTS.day < "2009-12-22"])
    assert set(harness.predict(model, EXTRACT, "2009-12-22").patient) == expected


@pytest.mark.parametrize("rules", [None, {"outcome": {"codes": [OUTCOME]}, "design": {"kind": "given"}}])
def test_a_model_whose_rows_no_rules_chose_keeps_to_their_ages_and_to_those_not_yet_ill(rules):
    cohort = harness.load_dataset(study(min_age=40, max_age=65))
    model = harness.fit("prevalence", replace(cohort, study=rules))
    aged = set(PATIENTS.id[PATIENTS.born.between("1940-01-02", "1970-01-01")])
    assert set(harness.predict(model, EXTRACT, DAY).patient) == aged - having("714.0")


def test_a_model_of_version_1_scores_those_not_yet_ill_and_is_shown():
    file = ROOT / "tests/stored/1/models/logistic-regression.zip"
    scored = harness.predict(file, EXTRACT, DAY)
    assert set(scored.patient[scored.target == "disease 1"]) == set(PATIENTS.id) - having("714.0")
    assert "age" in str(harness.show(file))


def test_records_without_a_kind_of_code_that_training_had_get_a_warning(caplog):
    no_tests = {"source": EXTRACT["source"] | {"events": EXTRACT["source"]["events"][:1]}}
    harness.predict(harness.fit("prevalence", study()), no_tests, DAY)
    assert "no measurement codes" in caplog.text


def test_the_seed_does_not_move_a_logistic_regressions_risks():
    cohort = harness.load_dataset(study())
    first, second = (harness.fit("logistic-regression", cohort, seed=seed) for seed in (0, 1))
    risks = [model.probabilities(model.scores(cohort.labelled.histories)) for model in (first, second)]
    np.testing.assert_array_equal(*risks)
    assert risks[0].mean() == pytest.approx(cohort.labelled.prevalence[0], abs=1e-3)


@pytest.mark.parametrize("method", ["logistic-regression", "lightgbm", "nmf-svm"])
def test_a_planted_code_is_the_first_reason_of_those_who_have_it(method):
    scored = harness.predict(harness.fit(method, study()), EXTRACT, DAY, "scores.csv", reasons=2)
    holders = scored[scored.patient.isin(having("719.49"))]
    assert set(zip(holders.reason_1, holders.reason_1_direction, strict=True)) == {(PLANTED, "raises")}
    assert set(holders.reason_1_name) == {"Pain in joint, multiple sites"}
    assert list(pd.read_csv("scores.csv")) == list(scored)


def test_a_value_is_given_where_it_is_a_reason_and_a_name_stays_text():
    named = source(PATIENTS, BEFORE, TESTS.assign(called="=1+1"))
    named["events"][1]["name"] = "called"
    model = harness.fit("logistic-regression", study())
    for _ in range(2):  # the file may be replaced
        harness.predict(model, {"source": named}, DAY, "scores.csv", reasons=1)
    tested = pd.read_csv("scores.csv").query("reason_1 == 'lab:sbp'").set_index("patient")
    last = TESTS.sort_values("day").groupby("id").result.last()
    assert len(tested) > 50 and tested.reason_1_value.tolist() == last[tested.index].tolist()
    assert set(tested.reason_1_name) == {"'=1+1"}
    ignoring = harness.predict(harness.fit("naive-bayes", study()), EXTRACT, DAY, reasons=9)
    assert ignoring.filter(like="_value").isna().all(axis=None)
    assert set(tested.reason_1_direction[tested.reason_1_value > 150]) == {"raises"}


def by_hand(read, patient, events, tests):
    """One number of an equation, from the words of its measure."""
    if read["of"] == "age":
        return read["missing"] if pd.isna(patient.born) else (pd.Timestamp(DAY) - patient.born).days / 365.25
    if read["of"] == "sex":
        return {"M": 1, "F": 0}.get(patient.sex, read["missing"])
    if read["measure"].endswith(" value") and read["low"] is not None:
        values = tests.result.clip(read["low"], read["high"]).tolist() or [read["missing"]]
        summaries = {
            "last": values[-1],
            "mean": np.mean(values),
            "lowest": min(values),
            "highest": max(values),
        }
        return summaries[read["measure"].split()[0]]
    count = (
        len(tests) if read["of"] == "lab:sbp" else events.day["icd9:" + events.code == read["of"]].nunique()
    )
    return {"ln(1 + number of records)": math.log1p(count), "number of records": count}.get(
        read["measure"], count > 0
    )


@pytest.mark.parametrize(
    ("method", "design"),
    [
        ("logistic-regression", {}),
        (
            "logistic-regression",
            {"kind": "case-control", "date": None, "horizon_days": None, "prevalence": 0.02},
        ),
        ("naive-bayes", {}),
        ("decision-tree", {}),
    ],
)
def test_risks_worked_out_by_hand_from_show_are_those_of_predict(method, design, cli):
    harness.fit(method, study(**design), "model.zip")
    [target] = json.loads(cli("show", "model.zip", "--format", "json")[1])["targets"]
    patients, tests = PATIENTS[:40].copy(), TESTS.sort_values("day")
    patients.loc[::5, "sex"], patients.loc[::7, "born"] = "", pd.NaT
    tests.loc[::9, "result"] = 4000
    scored = harness.predict(
        "model.zip",
        {"source": source(pd.concat([patients, PATIENTS[40:]]), BEFORE, tests)},
        DAY,
        everybody=True,
    )
    equation, line = target["equation"], target["calibration"]
    for patient in patients.itertuples():
        own = patient, BEFORE[BEFORE.id == patient.id], tests[tests.id == patient.id]

        def holds(bound, own=own):
            x = by_hand(bound, *own)
            return (bound["above"] is None or x > bound["above"]) and (
                bound["at_most"] is None or x <= bound["at_most"]
            )

        score = equation["intercept"] + sum(
            term["coefficient"] * by_hand(term, *own) for term in equation["terms"]
        )
        score += sum(rule["points"] for rule in equation["rules"] if all(map(holds, rule["when"])))
        [row] = scored[scored.patient == patient.id].itertuples()
        assert row.probability == pytest.approx(
            1 / (1 + math.exp(-line["slope"] * score - line["intercept"])), rel=1e-4
        )
        assert row.decision == (score > target["decision_above"])


@pytest.mark.parametrize(
    "method", ["lightgbm", "cbs", "bayesfm", "cmar", "charlson", "prevalence", "recency"]
)
def test_the_other_methods_descriptions_add_up_for_a_patient_with_one_code(method):
    settings = {"cmar.confidence_gap": None} if method == "cmar" else {}
    model = harness.fit(method, study(), set=settings)
    equation = harness.show(model).card.targets[0].equation
    patient = harness.Histories.from_events([PLANTED], [0], [0], [0], age=[50], sex=[1])

    def x(read):
        if read.of == "history":
            return 0 if "since" in read.measure else math.log(2)
        own = {"age": 50, "sex": 1, PLANTED: 1, "icd9:719": 1, "icd9-chapter:13": 1}
        return own.get(read.of, read.missing or 0)

    def holds(bound):
        return (bound.above is None or x(bound) > bound.above) and (
            bound.at_most is None or x(bound) <= bound.at_most
        )

    score = equation.intercept + sum(term.coefficient * x(term) for term in equation.terms)
    score += sum(rule.points for rule in equation.rules if all(map(holds, rule.when)))
    assert score == pytest.approx(model.scores(patient)[0, 0], abs=1e-5)


def test_show_says_what_is_predicted_for_whom_and_when_it_has_no_equation(cli):
    harness.fit("svd", study(), "model.zip")
    text = cli("show", "model.zip")[1]
    for words in (
        "Rheumatoid arthritis",
        "within 365 days",
        "aged 18 or over",
        "no equation",
        "risk = 1 / (1 + exp(",
    ):
        assert words in text
    assert b"p0-1" not in zipfile.ZipFile("model.zip").read("manifest.json")


def test_copies_of_a_patients_row_do_not_fool_the_choice_of_the_penalty():
    random = np.random.default_rng(0)
    row, code = np.nonzero(random.random((200, 300)) < 0.05)
    histories = harness.Histories.from_events([f"x:{number}" for number in range(300)], row, code, row * 0)
    labels = random.random((200, 1)) < 0.3
    noise = harness.Cohort(
        harness.Labelled(histories, labels, labels | True, ["ill"], [[]]), np.arange(200).astype(str)
    )
    model = harness.fit("logistic-regression", noise[np.tile(np.arange(200), 4)])
    assert (
        model.scores(histories).std() < 0.3
    )  # with a patient's rows in different folds, it learns them by heart


def with_tests(tests, unit=None):
    extract = source(PATIENTS, BEFORE, tests)
    extract["events"][1] |= {"unit": unit} if unit else {}
    return {"source": extract}


def test_values_in_another_unit_are_refused_or_if_few_named(caplog):
    in_kpa = TESTS.assign(result=TESTS.result / 7.5, unit="kPa")
    harness.fit("logistic-regression", study(), "model.zip")
    for unit in (None, "unit"):
        with pytest.raises(harness.BadInput, match=r"not in the units .*lab:sbp.*around 17"):
            harness.predict("model.zip", with_tests(in_kpa, unit), DAY)
    harness.predict(harness.fit("naive-bayes", study()), with_tests(in_kpa), DAY)  # it reads no value

    trained = study()
    trained["source"]["events"][1] |= {"frame": TESTS.assign(unit="mmHg"), "unit": "unit"}
    model = harness.fit("logistic-regression", trained)
    for other in (with_tests(in_kpa, "unit"), with_tests(TESTS)):
        with pytest.raises(harness.BadInput, match="training had lab:sbp//mmhg"):
            harness.predict(model, other, DAY)
    caplog.clear()
    harness.predict(model, trained, DAY)
    assert not caplog.text
    harness.predict(model, with_tests(pd.concat([in_kpa[:9], TESTS[9:].assign(unit="mmHg")]), "unit"), DAY)
    assert "not in the units of the training data: lab:sbp//kpa" in caplog.text


def test_a_common_code_that_the_records_lack_is_named(caplog):
    extract = {"source": source(PATIENTS, BEFORE[BEFORE.code != "719.49"], TESTS)}
    harness.predict(harness.fit("prevalence", study()), extract, DAY)
    assert f"no record of {PLANTED}, which" in caplog.text


@pytest.mark.parametrize("everybody", [False, True])
def test_a_day_after_the_records_end_is_refused_with_the_last_day(everybody):
    extract = {"source": source(PATIENTS.assign(end="2009-12-31"), BEFORE[BEFORE.day < DAY], TESTS)}
    with pytest.raises(harness.BadInput, match=r"nobody after 2009-12-31.*end of observation\.$"):
        harness.predict(harness.fit("prevalence", study()), extract, DAY, everybody=everybody)


def test_the_seed_hardly_moves_lightgbms_risks():
    cohort = harness.load_dataset(study())
    models = [harness.fit("lightgbm", cohort, seed=seed) for seed in range(3)]
    risks = [model.probabilities(model.scores(cohort.labelled.histories)) for model in models]
    assert np.quantile(np.ptp(risks, axis=0), 0.95) < 0.06
    assert np.mean(risks) == pytest.approx(cohort.labelled.prevalence[0], abs=0.01)


@pytest.mark.parametrize("method", ["lightgbm", "decision-tree"])
def test_a_value_that_is_missing_or_on_a_bound_goes_the_models_way_even_as_printed(method):
    model = harness.fit(method, study(), set={"decision-tree.min_leaf": 2} if "tree" in method else {})
    rules = harness.show(model).card.targets[0].equation.rules
    for value in [math.nan, *np.arange(100, 160, 0.5)]:
        tested = not math.isnan(value)
        patient = harness.Histories(
            ["lab:sbp"], [0, int(tested)], [0] * tested, [0] * tested, None, [50], [1], [value] * tested
        )

        def x(read, value=value, tested=tested):
            if read.low is not None:
                return np.clip(value, read.low, read.high) if tested else float(f"{read.missing:.7g}")
            if read.of == "history":
                return math.log1p(
                    tested
                    if "+ events" in read.measure
                    else 36_500 * (not tested) * ("since" in read.measure)
                )
            return {"age": 50, "sex": 1}.get(read.of, tested and read.of.startswith("lab"))

        def holds(bound, x=x):
            above, at_most = (
                edge if edge is None else float(f"{edge:.7g}") for edge in (bound.above, bound.at_most)
            )
            return (above is None or x(bound) > above) and (at_most is None or x(bound) <= at_most)

        score = sum(rule.points for rule in rules if all(map(holds, rule.when)))
        assert score == pytest.approx(model.scores(patient)[0, 0], abs=1e-5), value
