import csv
import html
import json
import re
import shutil
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from pages import AWKWARD, BROKEN, Page, cohort, counting

import harness
from harness import Attrition, Sampling

ONE_TARGET = {
    "leaderboard",
    "differences",
    "time",
    "roc",
    "precision-recall",
    "calibration",
    "spread",
    "decision",
    "subgroups",
}
PLUGIN = """
from harness import Metric, hookimpl

@hookimpl
def harness_metrics():
    return [Metric("<i>mine</i>", lambda fold: 0.25), Metric("undefined", lambda fold: float("nan"))]
"""


def plots(folder):
    """The text in each plot file, by its kind."""
    return {
        path.stem.split("-", 2)[2]: list(fromstring(path.read_text("utf-8")).itertext())
        for path in folder.glob("figures/*.svg")
    }


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A repeated case-control run on real patients, with awkward names and a failure."""
    data = cohort(
        sampling=Sampling(on_outcome=True), attrition=[Attrition("too young", 3), Attrition("left", 40)]
    )
    methods = [*map(counting, [*AWKWARD, "plain", "a-very-long-name-" * 6]), BROKEN]
    return harness.run(methods, {"study": data}, repeats=2, cache=False, out=tmp_path_factory.mktemp("run"))


def test_the_page_opens_with_the_answer_and_has_its_sections_in_order(study):
    best = study.summary["datasets"][0]["methods"][0]
    expected = [
        "How well can we predict <script>?",
        f"{best['name']} scored highest, with AUROC {best['metrics']['auroc']['mean']:.3f}",
        "Leaderboard",
        "ZeroDivisionError",
        "Is any method better than <script>?",
        "Is the cohort large enough?",
        "Every method's scores were rescaled",
        "Spread of the risks",
        "ROC curve",
        "Precision and recall",
        "Decision curve",
        "AUROC by subgroup",
        "In the source 443 patients",
        "too young patients hidden",
        "Table 1",
        "Quality against time",
        "--repeats 2",
        f"numpy {np.__version__}",
        "20a Flow of patients, outcomes and follow-up Who was studied",
    ]
    assert re.search(".*".join(map(re.escape, expected)), Page(study.folder).text)


def test_only_plots_of_risk_say_that_they_are_at_the_sampled_ratio(study):
    texts = {kind: " ".join(text) for kind, text in plots(study.folder).items()}
    assert set(texts) == ONE_TARGET
    marked = {kind for kind, text in texts.items() if "at the sampled ratio" in text}
    assert marked == {"precision-recall", "calibration", "spread", "decision"}
    assert "simulated" not in " ".join([Page(study.folder).text, *texts.values()]).lower()


def test_awkward_names_stay_text_in_every_file(study):
    page, folder = Page(study.folder), study.folder
    assert "script" not in page.tags
    assert all(name in page.parts and name in plots(folder)["leaderboard"] for name in AWKWARD)
    with (folder / "leaderboard.csv").open() as file:
        assert {"<script>", "'=1+1", "50%_a&b"} <= {row["method"] for row in csv.DictReader(file)}
    markdown, latex = ((folder / f"leaderboard.{kind}").read_text() for kind in ("md", "tex"))
    assert "<script" not in markdown + latex
    assert all(name in markdown for name in (html.escape("<script>"), "=1+1", r"50%\_a&amp;b"))
    assert r"50\%\_a\&b" in latex
    assert not re.search(r"(?<!\\)[%_]", latex)


def test_what_is_shared_holds_no_patient_id_and_no_small_count(study):
    shared = [
        path for path in study.folder.rglob("*.*") if "private" not in path.relative_to(study.folder).parts
    ]
    assert len(shared) == 8 + 2 * len(ONE_TARGET)
    assert not any(b"secret" in path.read_bytes() for path in shared)
    dataset = json.loads((study.folder / "summary.json").read_text())["datasets"][0]
    assert [step["patients"] for step in dataset["attrition"]] == [None, None]
    sizes = [dataset["patients"] - dataset["cases"], dataset["cases"]]
    for drawn in json.loads((study.folder / "figures.json").read_text())["datasets"][0]["methods"].values():
        steps = np.rint(
            np.diff(drawn["curves"]["roc"], axis=0) * sizes
        )  # in patients, though each was tested twice
        assert len(steps) > 2
        assert ((steps == 0) | (steps > 10)).all()
        assert list(drawn["subgroups"]) == ["Female", "Male", "18 to 44", "45 to 64"]


def test_a_folder_shared_without_private_gives_the_same_page_and_plots(study, tmp_path, cli):
    for name in ("summary.json", "figures.json"):
        shutil.copy(study.folder / name, tmp_path)
    assert cli("report", tmp_path)[:2] == (0, f"{tmp_path / 'report.html'}\n")
    for path in [study.folder / "report.html", *study.folder.glob("figures/*")]:
        assert (tmp_path / path.relative_to(study.folder)).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:50], "damaged"),
        (lambda text: text.replace('"curves"', '"other"'), "damaged"),
        (lambda text: text.replace('"format": 3', '"format": 99'), "newer harness"),
        (lambda text: text.replace('"digest": "', '"digest": "0'), "another run"),
    ],
)
def test_figures_that_cannot_be_used_are_refused(study, tmp_path, cli, damage, message):
    shutil.copy(study.folder / "summary.json", tmp_path)
    (tmp_path / "figures.json").write_text(damage((study.folder / "figures.json").read_text()))
    code, _, error = cli("report", tmp_path)
    assert code == 2
    assert message in error
    assert not (tmp_path / "report.html").exists()


def test_several_datasets_and_targets_tuned_on_one_split_with_plugin_metrics(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    datasets = {
        "../many": cohort(targets=8, share=0.2, simulated=True),
        "rare": cohort(sampling=Sampling(on_outcome=True, prevalence=0.01), simulated=True),
    }
    methods = [counting("one", grid={"noise": [1.0, 9.0]}), counting("other")]
    folder = harness.run(methods, datasets, protocol="holdout", tune=True, plugin="mine.py").folder
    text = Page(folder).text
    expected = [
        "(and rank) on each dataset",
        "Recall against k",
        "recall@5 by subgroup",
        "Tuned parameters",
    ]
    assert all(words in text for words in [*expected, "<i>mine</i>", "at a prevalence of 0.01", "--tune"])
    files = list(folder.glob("figures/*.svg"))
    assert len(files) == 6 + len(ONE_TARGET)
    assert all("simulated data" in path.read_text("utf-8") for path in files)


def test_a_small_real_study_gets_no_curves_and_no_subgroups():
    folder = harness.run(counting("one"), {"small": cohort(patients=40)}).folder
    assert set(plots(folder)) == {"leaderboard", "time"}
    assert "too few cases or controls" in Page(folder).text


def test_nothing_of_an_earlier_report_outlives_the_next_run(study, tmp_path):
    folder = shutil.copytree(study.folder, tmp_path / "run")
    harness.run(BROKEN, cohort(), out=folder)
    assert "No method finished." in Page(folder).text
    assert not (folder / "figures").exists()

    shutil.copytree(study.folder, folder, dirs_exist_ok=True)
    (folder / "figures" / "2024-final-roc.svg").touch()
    harness.run(BROKEN, cohort(), out=folder, report=False)
    left = [
        path.name for path in folder.rglob("*") if path.suffix in (".html", ".svg") or path.stem == "figures"
    ]
    assert sorted(left) == ["2024-final-roc.svg", "figures"]
