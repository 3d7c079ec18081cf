"""What is withheld or rounded is presented as that, in every format."""

import csv
import re

import pytest

from harness.report.formats import render
from harness.report.page import render_page
from harness.results.summary import MetricResult, Rank
from records import HIDDEN, dataset, figures, method, summary

WHY = "give away a count of 1 to 10 real patients; the exact figures are in private/summary.json"


def words(run, form):
    text = render_page(run, figures(run))["report.html"].decode() if form == "page" else render(run, form)
    return " ".join(re.sub(r"<[a-z/][^>]*>", " ", text.replace("&#39;", "'").replace("&nbsp;", " ")).split())


@pytest.mark.parametrize("form", ["table", "markdown", "latex", "page"])
def test_a_withheld_figure_reads_hidden_and_the_reason_is_given_once(form):
    one = dataset(
        method("a", 0.8, "better", npv=HIDDEN, accuracy=HIDDEN),
        method("ref", 0.7, npv=HIDDEN, accuracy=MetricResult()),
    )
    text = words(summary(one, one.but(name="e")), form)
    assert text.count(WHY) == 1
    assert re.search(r" a [ |&]*0\.800 [^a-z]*hidden", text) and re.search(
        r" ref [ |&]*0\.700 .{0,30}n/a", text
    )


@pytest.mark.parametrize("form", ["table", "markdown", "latex", "csv", "page"])
def test_only_a_debug_run_says_that_its_folds_were_not_isolated(form):
    run = summary(dataset(method("ref", 0.7)))
    assert not re.search("isolated|debug|give away", words(run, form))
    assert "folds were not isolated, since one process ran them all" in words(run.but(isolated=False), form)


@pytest.mark.parametrize(
    ("methods", "answer"),
    [
        (
            [("a", 0.8, "better"), ("ref", 0.7), ("b", None)],
            "a scored highest of those not hidden, .*. It is shown to be better than the reference, ref.",
        ),
        (
            [("ref", 0.8), ("a", 0.7, "worse"), ("b", None)],
            "It is the reference, and is shown to be better than a.",
        ),
        ([("a", 0.8), ("b", 0.7), ("ref", None)], ". The AUROC of the reference, ref, is hidden."),
        ([("a", 0.8), ("b", 0.7)], "a scored highest, .*. The reference, ref, did not finish."),
        (
            [("a", 0.8), ("ref", None)],
            r"a scored AUROC 0.800 \(95% interval 0.780 to 0.830\). Every other AUROC is",
        ),
        ([("a", None), ("ref", None)], "Every method's AUROC is hidden"),
    ],
)
def test_the_answer_claims_nothing_of_a_hidden_score(methods, answer):
    assert re.search(answer, words(summary(dataset(*(method(*one) for one in methods))), "table"))


@pytest.mark.parametrize("form", ["table", "page"])
@pytest.mark.parametrize("metrics", [{}, {"auroc": HIDDEN}])
def test_a_hidden_dataset_has_timings_and_no_winner(form, metrics):
    methods = [method(name, None, seconds=1.234).but(metrics=metrics) for name in ("a", "ref")]
    text = words(
        summary(dataset(*methods, hidden=True, patients=None, cases=None, ceiling={"auroc": None})), form
    )
    assert all(part in text for part in ("1.234", "not ranked", WHY, "Number of patients hidden"))
    assert not re.search("highest|Ceiling|fewer than|None", text)


def test_the_csv_leaves_a_hidden_figure_empty_and_says_why():
    shown, hidden = csv.DictReader(
        render(summary(dataset(method("ref", 0.7), method("a", None))), "csv").splitlines()
    )
    assert (shown["auroc"], shown["notes"], hidden["auroc"]) == ("0.7", "", "")
    assert WHY in hidden["notes"]


def test_a_single_split_is_known_without_its_folds_and_a_p_of_zero_is_a_bound():
    text = words(
        summary(dataset(method("a", 0.8, "better", seconds=0), method("ref", 0.7), splits=1)), "table"
    )
    assert "value (95% interval)" in text and "0.800 (0.78, 0.83)" in text and "<0.001 better" in text


def test_ranks_name_only_the_datasets_that_they_cover():
    datasets = [dataset(method("ref", 0.7), name=name) for name in ("first", "small", "third")]
    run = summary(*datasets, ranks=[Rank(name="ref", mean_rank=1, ranks={"first": 1, "third": 1})])
    assert "ref 1.0 0.700 (1) 0.700 0.700 (1) The ranks are over the datasets with no hidden" in words(
        run, "page"
    )


def test_a_page_of_a_first_version_run_claims_to_withhold_nothing():
    text = words(
        summary(dataset(method("ref", 0.7)).but(simulated=False, cases=None), of_version_1=True), "page"
    )
    assert "Run it again to share it" in text and "no count of" not in text and "private/" not in text
