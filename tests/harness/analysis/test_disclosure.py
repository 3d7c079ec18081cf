"""An outsider gets everything outside `private/`, and tries to work out a count of 1 to 10 patients."""

import itertools
import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import harness
from builders import labelled
from harness import Attrition, BadInput, Cohort, FitReport, Method, Sampling
from harness.analysis import bootstrap
from harness.analysis.redaction import ABSOLUTE_PATH
from harness.report import plots

F1 = """
from harness import Metric, hookimpl

def f1(fold):
    return 2 * (fold.labels & fold.decisions).sum() / max(fold.labels.sum() + fold.decisions.sum(), 1)

@hookimpl
def harness_metrics():
    return [Metric("f1", f1, applies="one")]
"""
RATES = {  # of true and false positives and negatives
    "sensitivity": lambda tp, fn, fp, tn: tp / (tp + fn),
    "specificity": lambda tp, fn, fp, tn: tn / (tn + fp),
    "accuracy": lambda tp, fn, fp, tn: (tp + tn) / (tp + fn + fp + tn),
    "ppv": lambda tp, fn, fp, tn: tp / (tp + fp),
    "npv": lambda tp, fn, fp, tn: tn / (tn + fn),
    "f1": lambda tp, fn, fp, tn: 2 * tp / (2 * tp + fp + fn),
}
RULE_RATES = {  # what the others come to if there are only two scores
    "auroc": lambda tp, fn, fp, tn: (tp / (tp + fn) + tn / (tn + fp)) / 2,
    "auprc": lambda tp, fn, fp, tn: (tp * tp / (tp + fp) + fn * (tp + fn) / (tp + fn + fp + tn)) / (tp + fn),
}


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """A plot's file then holds the numbers that would be drawn."""

    def hints(charts):
        return {f"{name}.svg": repr([one.hint for one in charts[name].series]).encode() for name in charts}

    monkeypatch.setattr(plots, "export", hints)
    monkeypatch.setattr(bootstrap, "RESAMPLES", 10)
    Path("f1.py").write_text(F1)


def by_age(name, score):
    class Model:
        def fit(self, train, tuning):
            self.targets = len(train.targets)

        def predict(self, histories):
            return score(histories.age[:, None].astype(float), np.arange(self.targets))

    return Method(name, lambda seed: Model())


METHODS = [
    by_age("graded", lambda age, target: age + 9 * np.sin(age * target)),
    by_age("rule", lambda age, target: age + 0 * target > 55),
]


def cohort(seed, patients, share, targets=1, **fields):
    """Real patients, as far as the harness knows. Cases are older, and each target is rarer than the last."""
    random = np.random.default_rng(seed)
    labels = random.random((patients, targets)) < share / (1 + np.arange(targets)) ** 1.5
    age = random.normal(50, 8, patients) + random.choice([6, 14]) * labels[:, 0]
    sex = random.choice([0, 1, -1], patients, p=random.dirichlet([3, 1, 0.2]))
    data = labelled([["x:1"]] * patients, labels, age, sex)
    data = replace(data, targets=[f"disease-{letter}" for letter in "abcdefgh"[:targets]])
    attrition = [Attrition(f"reason {letter}", int(random.integers(25))) for letter in "abc"]
    return Cohort(data, np.char.mod(f"id-{seed}-%d", np.arange(patients)), attrition=attrition, **fields)


def run(data, **options):
    try:
        return harness.run(
            METHODS, {"real": data}, plugin=Path("f1.py").absolute(), debug=True, out="run", **options
        )
    except BadInput as error:
        assume("a larger cohort" not in str(error))
        raise


def small(counts):
    return {round(count) for count in counts if 1 <= round(count) <= 10}


def counts_read(dataset):
    """Those that are printed, or follow by subtraction."""
    found = []
    for size in filter(None, (dataset, dataset["external"])):
        found += [
            size["patients"],
            size["cases"],
            size["patients"] and size["cases"] and size["patients"] - size["cases"],
        ]
    found += [step["patients"] for step in dataset["attrition"]]
    for group in ("cases", "controls"):
        cells = [
            row[group] for row in dataset["table_one"] if re.match("Patients|.*n \\(%", row["characteristic"])
        ]
        size, *parts = [int(match[0]) if (match := re.match(r"\d+", cell)) else None for cell in cells]
        found += [size, *parts, size and size - sum(filter(None, parts))]
        found += [size and dataset["patients"] and dataset["patients"] - size]
    return small(filter(None, found))


@cache
def every_table(patients):
    tp, fn, fp = np.indices([patients + 1] * 3, np.int16).reshape(3, -1)
    tables = np.array([tp, fn, fp, patients - tp - fn - fp])
    return tables[:, tables[3] >= 0].astype(np.float32)


def counts_solved(method, patients, cases, slack):
    """Tries every table of the test set, and gives the small counts on which those that fit all nearly agree."""
    tables = every_table(patients)
    tables = tables if cases is None else tables[:, tables[0] + tables[1] == cases]
    for name, rate in (RATES | RULE_RATES if method["name"] == "rule" else RATES).items():
        if (value := method["metrics"][name]["mean"]) is not None:
            with np.errstate(all="ignore"):
                tables = tables[:, abs(rate(*tables) - value) <= slack]
    counts = [*tables, tables[0] + tables[1], tables[2] + tables[3]] if tables.size else []
    return small(
        np.median(count) for count in counts if np.ptp(count) <= 2 and 0 < count.min() <= count.max() <= 10
    )


def counts_of_folds(method, cases, folds):
    """A stratified split is even, so a mean and an SD may leave one set of folds' sensitivities."""
    figure, sizes = method["metrics"]["sensitivity"], np.diff(np.arange(folds + 1) * cases // folds)
    if figure["folds"]:
        return small(value * cases / folds for value in figure["folds"])
    if figure["sd"] is None or np.prod(sizes + 1) > 300_000:
        return set()
    found = np.indices(sizes + 1).reshape(folds, -1).T
    rates = found / sizes
    fit = found[
        (abs(rates.mean(axis=1) - figure["mean"]) < 6e-4)
        & (abs(rates.std(axis=1, ddof=1) - figure["sd"]) < 6e-4)
    ]
    return set.intersection(*(small([*one, *(sizes - one)]) for one in fit))


def counts_between(*series):
    return small(abs(one - other) for counts in series for one, other in itertools.combinations(counts, 2))


def worked_out(summary, figures, data, tested):
    """The outsider knows how large the test set is, and with `Sampling.on_outcome` the share of cases."""
    [dataset], [drawn], asked = summary["datasets"], figures["datasets"], summary["settings"]
    size, kfold = dataset["external"] or dataset, asked["protocol"] == "kfold"
    cases, total = None if asked["protocol"] == "holdout" else size["cases"], len(tested)
    found = counts_read(dataset)
    if data.sampling.on_outcome and dataset["patients"]:
        found |= small(np.bincount(data.labelled.cases.any(axis=1)))
    for method in dataset["methods"]:
        means = {name: figure["mean"] for name, figure in method["metrics"].items()}
        curves = drawn["methods"].get(method["name"], {"curves": {}})["curves"]
        if dataset["targets"] > 1:
            recalls = [value for _, value in curves.get("recall", ())]
            recalls += [
                value for name, value in means.items() if "recall" in name and value is not None and not kfold
            ]
            found |= counts_between(np.array(recalls and [0, 1, *recalls]) * tested.labelled.cases.sum()) - {
                10
            }  # rounding
            continue
        found |= counts_solved(method, total, cases, 0.012 if kfold else 6e-4)
        if cases and kfold and asked["repeats"] == 1:
            found |= counts_of_folds(method, cases, asked["folds"])
        if cases and "roc" in curves:
            points = curves["roc"]
            if means["sensitivity"] is not None and not kfold:
                points = [*points, (1 - means["specificity"], means["sensitivity"])]
            found |= counts_between(*np.transpose(np.multiply(points, [total - cases, cases])))
    return found


def shared_and_exact(result):
    figures = json.loads((result.folder / "figures.json").read_text())
    return (json.loads((result.folder / "summary.json").read_text()), figures), (result.summary, figures)


def those_tested(result, data):
    return data[np.isin(data.patient, result.predictions["patient"].to_numpy(str))]


@settings(max_examples=50)
@given(
    st.integers(0, 10**6),
    st.sampled_from([25, 60, 100, 140]),
    st.sampled_from([0.07, 0.2, 0.4, 0.5, 0.88]),
    st.sampled_from([1, 1, 1, 8]),
    st.sampled_from(["2 folds", "3 folds", "5 folds", "2 repeats", "holdout", "external", "external"]),
    st.booleans(),
)
def test_no_small_count_can_be_read_or_worked_out(seed, patients, share, targets, protocol, on_outcome):
    data = tested = cohort(seed, patients, share, targets, sampling=Sampling(on_outcome))
    options = {protocol.split()[1]: int(protocol[0])} if " " in protocol else {"protocol": protocol}
    if protocol == "external":
        options["test_dataset"] = tested = cohort(seed + 1, patients, share, targets)
    result = run(data, **options)
    assert worked_out(*shared_and_exact(result)[0], data, those_tested(result, tested)) == set()

    text = "".join(path.read_text() for path in Path("run").rglob("*.*") if "private" not in path.parts)
    assert not re.search(r"(?<![\d.])\d+\.\d{4,}(?![\d.])", re.sub(r"(?s)<style>.*?</style>", "", text))
    assert str(Path.cwd()) not in text and "id-" + str(seed) not in text
    for name, cases in zip(data.labelled.targets, data.labelled.cases.sum(axis=0), strict=True):
        assert not (small([cases, patients - cases]) and name in text)
    if small(
        [
            int(
                result.predictions.query("repeat == 0 and method == 'rule'")
                .groupby("patient")["label"]
                .any()
                .sum()
            )
        ]
    ):
        [dataset] = shared_and_exact(result)[0][0]["datasets"]
        assert [method["name"] for method in dataset["methods"]] == ["graded", "rule"]
        assert not any(
            figure["mean"] or method["versus_reference"]
            for method in dataset["methods"]
            for figure in method["metrics"].values()
        )


@pytest.mark.parametrize(
    ("patients", "share", "targets", "protocol"),
    [(100, 0.09, 1, "kfold"), (140, 0.4, 1, "kfold"), (140, 0.4, 1, "holdout"), (140, 0.5, 8, "holdout")],
)
def test_the_outsider_does_find_small_counts_in_the_exact_figures(patients, share, targets, protocol):
    data = replace(cohort(3, patients, share, targets), attrition=[])
    result = run(data, protocol=protocol)
    summary, figures = shared_and_exact(result)[1]
    summary["datasets"][0] |= {"table_one": summary["datasets"][0]["table_one"][:1], "cases": None}
    summary["datasets"][0]["table_one"][0] |= {"cases": "hidden", "controls": "hidden"}
    if share == 0.4 and protocol == "kfold":
        summary["datasets"][0]["cases"] = int(data.labelled.cases.sum())
    assert worked_out(summary, figures, data, those_tested(result, data))


def test_a_large_cohort_loses_only_its_folds_and_its_fourth_decimal():
    result = run(cohort(0, 3000, 0.4))
    for exact, shown in zip(
        *(one["datasets"][0]["methods"] for one, _ in shared_and_exact(result)[::-1]), strict=True
    ):
        for name, figure in exact["metrics"].items():
            expected = {key: np.round(figure[key], 3).tolist() for key in ("mean", "sd", "ci")}
            assert shown["metrics"][name] == figure | expected | {"folds": None}
        assert (shown["versus_reference"] or {}).get("verdict") == (exact["versus_reference"] or {}).get(
            "verdict"
        )


def test_the_curves_of_a_rare_disease_survive_three_decimals():
    result = run(cohort(0, 30_000, 0.004), folds=2)
    exact, shown = (
        one.datasets[0].curve("graded", "calibration") for one in (result.figures, result.published_figures)
    )
    assert min(x for x, _ in exact) < 0.002
    assert np.array(shown) == pytest.approx(np.array(exact), abs=6e-6)


def test_a_path_in_a_setting_a_note_or_a_message_is_cut_to_its_name():
    class Refusing:
        def fit(self, train, tuning):
            raise BadInput("'/home/ann/My Study/weights.bin' is too old")

    class Noting:
        def fit(self, train, tuning):
            return FitReport(["read /home/ann/codes.txt at 5 mg/dl"])

        def predict(self, histories):
            return histories.age[:, None]

    methods = [Method("refusing", lambda seed: Refusing()), Method("noting", lambda seed, path="": Noting())]
    result = harness.run(
        methods, cohort(0, 200, 0.4), set={"noting.path": "/home/ann/x.bin"}, out=Path("run").absolute()
    )
    text = "".join(path.read_text() for path in Path("run").glob("*.*"))
    assert "ann" not in re.findall(r"\w+", text) and str(Path.cwd()) not in text
    assert all(
        words in text for words in ("'weights.bin' is too old", "read codes.txt at 5 mg/dl", '"x.bin"')
    )
    assert "/home/ann/codes.txt" in str(result)


def test_few_cases_in_training_hide_the_figures_of_an_external_test():
    few, many = cohort(0, 300, 0.02), cohort(1, 400, 0.3)
    shown = harness.run("prevalence", few, protocol="external", test_dataset=many)
    assert shown.published.datasets[0].hidden and not shown.published_figures.datasets[0].methods


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("file:///home/ann/a.bin", "file:a.bin"),
        ("/home/ann/a,/home/ann/b:/home/ann/c", "a,b:c"),
        ("https://example.org/a/b", "https://example.org/a/b"),
    ],
)
def test_a_path_is_cut_inside_a_list_or_an_address_too(value, shown):
    assert ABSOLUTE_PATH.sub("", value) == shown


@pytest.mark.parametrize(("years", "shown"), [(0.3, False), (8, True)])
def test_a_difference_in_decisions_does_not_give_away_few_discordant_patients(years, shown):
    methods = [
        by_age("old", lambda age, _: 1.0 * (age > 50)),
        by_age("older", lambda age, _: 1.0 * (age > 50 + years)),
    ]
    data = cohort(0, 1500, 0.5)
    ill = (data.labelled.histories.age + np.random.default_rng(0).normal(0, 20, 1500) > 55)[:, None]
    data = replace(data, labelled=replace(data.labelled, labels=ill))
    result = harness.run(methods, data, protocol="holdout", metric="accuracy", report=False)
    [versus] = [one.versus_reference for one in result.published.datasets[0].methods if one.name == "older"]
    assert (versus.ci is not None, versus.p is not None) == (shown, shown)
