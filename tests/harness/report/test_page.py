"""The page of each kind of run, in a browser, and what it gives for repeating the run."""

import html
import json
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from browser import chromium
from pages import AWKWARD, BROKEN, Page, cohort, counting
from studies import LANDMARK, day, write_csv, write_study

import harness
from harness import Attrition, Method
from harness.core.cohort import Question
from runs import TOYS, numbers

METHODS = [counting("one"), counting("the-other-with-a-rather-long-name")]
ASKED = Question("Gout <b>2</b>", "new gout", "within 365 days", "adults", "each visit")
STEPS = [Attrition("younger than 18", 50), Attrition("no code", records=30)]


def one_target():
    sites = np.resize([*AWKWARD, "North"], 400)
    data = cohort(question=ASKED, attrition=STEPS, strata={"<i>site": sites})
    methods = [*METHODS, *(counting("x" * length) for length in range(1, 5))]
    return methods, {"gout": data}, {"subgroups": "<i>site"}


def three_datasets():
    datasets = {name: cohort(patients=90, first=first) for first, name in enumerate(["a", "b", "c"])}
    return [*METHODS, BROKEN], datasets, {}


def temporal():
    days = np.datetime64("2010-01-01") + 10 * np.arange(400)
    return METHODS, cohort(cutoff=days), {"protocol": "temporal"}


def external():
    elsewhere = cohort(300, first=1000, attrition=[Attrition("moved away", 77)])
    return METHODS, cohort(attrition=STEPS), {"protocol": "external", "test_dataset": elsewhere}


RUNS = {  # each with what its page must say, in order
    "one target": (
        one_target,
        [
            "Gout <b>2</b>",
            "How well can we predict new gout within 365 days, in adults, from each visit?",
            "scored highest",
            "Contents",
            "could have found between",
            "observed/expected calibration slope",
            "<i>site: <script> 100",
            "In the source 450 patients",
            "younger than 18 50 patients",
            "The cohort 400 patients",
        ],
    ),
    "several targets": (
        lambda: (METHODS, cohort(targets=8, share=0.2), {}),
        ["predict each of 8 diseases?", "By target, the AUROC of", "Each target", "<script> 400", "Table 1"],
    ),
    "three datasets": (
        three_datasets,
        ["Did not finish: broken.", "Contents", "broken (failed on 3)", "broken (failed)"],
    ),
    "temporal": (
        temporal,
        ["Training: 320 patients", "Test: 80 patients", "Training 320 patients", "Test 80 patients"],
    ),
    "sites": (
        lambda: (
            METHODS,
            cohort(strata={"ward": np.repeat(["a", "b", "c", "d"], 100)}),
            {"protocol": "leave-one-out", "by": "ward"},
        ),
        ["for sites like those tested", "ward: a 100", "from one ward to another and between patients"],
    ),
    "external": (
        external,
        [
            "Table 1: the training cohort",
            "In the source 377 patients",
            "Table 1: the external test",
            "16, 20c",
        ],
    ),
    "hidden counts": (
        lambda: (METHODS, cohort(share=0.02, question=ASKED), {}),
        ["an outcome whose name is hidden", "not ranked", "number of cases hidden", "Every figure is hidden"],
    ),
}
# Whatever lies beyond the screen, or beyond the edge of a table that gives no hint of it.
CUT_OFF = """
[...document.querySelectorAll('details')].forEach(one => one.open = true);
[...document.querySelectorAll('td, tbody th, p, li, pre, a, select')].filter(one => {
  const box = one.getBoundingClientRect(), edge = one.closest('.table')?.getBoundingClientRect();
  return box.width && (box.left < 0 || box.right > (edge?.right ?? innerWidth) + 1 || one.scrollWidth > box.width + 2);
}).map(one => one.textContent)
"""
BROKEN_LINKS = "[...document.links].map(link => link.hash).filter(hash => !document.querySelector(hash))"
SHOWN = "[...document.querySelectorAll('%s')].filter(one => one.checkVisibility({visibilityProperty: true}))"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture(scope="module")
def page_of(tmp_path_factory):
    pages = {}

    def page(kind):
        if kind not in pages:
            methods, datasets, options = RUNS[kind][0]()
            pages[kind] = harness.run(
                methods, datasets, **options, debug=True, out=tmp_path_factory.mktemp("run")
            )
        return pages[kind].folder / "report.html"

    return page


@pytest.mark.parametrize("kind", RUNS)
def test_the_page_says_what_a_reviewer_asks_of_each_kind_of_run(page_of, kind):
    page = Page(page_of(kind).parent)
    assert re.search(".*".join(map(re.escape, RUNS[kind][1])), page.text)
    assert not page.tags & {"script", "b", "i"} and not re.search(r"\bNone\b|\bnan\b", page.text)


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("kind", RUNS)
def test_in_a_browser_nothing_is_fetched_or_cut_off_and_every_link_leads_somewhere(tab, page_of, kind, width):
    assert tab.open(page_of(kind), width) == [page_of(kind).as_uri()]
    assert tab.evaluate(CUT_OFF) == []
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert tab.evaluate(BROKEN_LINKS) == []
    assert tab.evaluate(SHOWN % ".hint" + ".length") == 0


def test_the_browser_would_see_a_request_and_a_table_that_is_cut_off_gets_its_hint(tab, page_of):
    text = page_of("one target").read_text("utf-8").replace("<main>", '<main><img src="missing.png">')
    (page := Path("changed.html")).write_text(
        text.replace("<table>", '<table style="width: 90rem">', 1), "utf-8"
    )
    assert len(tab.open(page, 1280)) == 2
    tab.screenshot(0, 1)  # so that a frame has been drawn
    assert tab.evaluate(CUT_OFF) and tab.evaluate(SHOWN % ".hint" + ".length") == 1


@pytest.mark.parametrize(("kind", "plots"), [("one target", 5), ("several targets", 1)])
def test_a_picked_method_is_drawn_over_the_rest_and_named_in_each_legend(tab, page_of, kind, plots):
    tab.open(page_of(kind), 390)
    picked = (
        "[...document.querySelectorAll('.picked')].filter(one => getComputedStyle(one).display != 'none')"
    )
    assert tab.evaluate(f"{picked}.length") == 0
    name = tab.evaluate(
        "[...document.querySelectorAll('option')].slice(-1).map(one => (one.selected = true, one.text))[0]"
    )
    assert [text[:10] for text in tab.evaluate(f"{picked}.map(one => one.textContent)")] == [
        name[:10]
    ] * plots
    assert tab.evaluate(f"{picked}.every(one => one.matches('svg > :not(:has(~ :not(.picked)))'))")


def test_an_equations_calibration_is_its_own():
    class Equation:
        def fit(self, train, tuning):
            pass

        def predict(self, histories):
            return 0.15 + histories.age[:, None] / 1000

    data = cohort(2000, share=0.035)
    risk, ill = Equation().predict(data.labelled.histories), data.labelled.labels
    methods = [
        Method(name, lambda seed: Equation(), scores=kind)
        for name, kind in [("own", "risk"), ("ranks", "rank")]
    ]
    run = harness.run(methods, data, debug=True, metric="brier")
    own, rescaled = (
        np.array(run.published_figures.datasets[0].curve(name, "calibration")) for name in ("own", "ranks")
    )
    assert (own[:, 0] > 0.17).all() and (own[:, 1] < 0.08).all() and (rescaled < 0.08).all()
    text = Page(run.folder).text
    assert "The scores of ranks were rescaled" in text and "Not rescaled: own." in text
    brier = np.square(risk - ill).mean()
    assert re.search(rf"own its own {ill.mean() / risk.mean():.2f} \([^)]*\) [^)]*\) {brier:.3f}", text)


def test_every_warning_is_on_the_page_and_whole_only_in_private():
    Path("noisy.py").write_text(
        "import logging, toys, dataclasses, harness\n"
        "def load(seed):\n"
        "    logging.getLogger('harness.noisy').warning('the id %s occurs twice', 'ann-1')\n"
        "    return dataclasses.replace(toys.load(seed, 60), simulated=False)\n"
        "@harness.hookimpl\n"
        "def harness_datasets(): return [harness.Dataset('noisy', load)]\n"
        "@harness.hookimpl\n"
        "def harness_metrics(): return [harness.Metric('faulty', lambda fold: int('bob-2'))]\n"
    )
    folder = harness.run(METHODS[0], "noisy", plugin="noisy.py", debug=True).folder
    text = Page(folder).text
    assert "Warning: the id … occurs twice." in text and "Warning: the metric … failed on …" in text
    for file in folder.rglob("*.*"):
        quotes = [word in file.read_bytes() for word in (b"ann-1", b"bob-2")]
        assert quotes == [file == folder / "private/summary.json"] * 2


@pytest.mark.parametrize("as_dict", [False, True])
def test_what_the_page_gives_repeats_the_run_of_a_study_elsewhere(cli, monkeypatch, as_dict):
    random = np.random.default_rng(0)
    write_csv("patients.csv", "id,birth,sex", [(who, 1930 + who % 50, "FM"[who % 2]) for who in range(150)])
    events = [
        (who, day(-random.integers(300)), f"40{random.integers(1, 6)}") for who in range(150) for _ in "abc"
    ]
    events += [(who, day(random.integers(1, 300)), "714.0") for who in range(0, 150, 3)]
    write_csv("events.csv", "id,date,code", events + [(who, day(400), "401") for who in range(150)])
    study = write_study(
        design=LANDMARK | {"min_age": 30}, events={"path": str(Path("events.csv").absolute())}
    )
    study = tomllib.loads(Path(study).read_text()) if as_dict else study
    options = {"set": {"study.history_days": 200, "mine.sign": -1}, "folds": 3, "seed": 4, "margin": 0.1}
    first = harness.run(
        "mine=means,age-sex", study, plugin=shutil.copy(TOYS, "toys.py"), debug=True, **options
    )
    page = (first.folder / "report.html").read_text("utf-8")
    command, definition = map(html.unescape, re.findall(r"(?s)<pre[^>]*><code>(.*?)</code>", page))
    [name] = re.findall(r"definition: <code>(.*?)</code>", page)
    assert str(Path.cwd()) not in page

    Path("elsewhere").mkdir()
    for file in ("patients.csv", "events.csv", "toys.py"):
        shutil.move(file, "elsewhere")
    monkeypatch.chdir("elsewhere")
    Path(name).write_text(definition)
    code, printed, _ = cli(*shlex.split(command.replace("\\\n", ""))[1:], "--format", "json")
    again = json.loads(printed)
    assert code == 0 and numbers(again) == numbers(first.summary)
    assert again["datasets"][0]["digest"] == first.summary["datasets"][0]["digest"]


def test_the_page_of_a_first_version_names_no_absolute_path_and_no_file_that_it_lacks():
    folder = shutil.copytree(Path(__file__).parents[2] / "stored/1/run", Path("old"))
    content = json.loads((folder / "summary.json").read_text())
    content["settings"]["set"] = {"toy.path": "/srv/ward-7/stays.csv"}
    (folder / "summary.json").write_text(json.dumps(content))
    text = harness.write_report(folder).read_text()
    assert "toy.path=stays.csv" in text and "ward-7" not in text and "experiment.toml" not in text
