import os
import pickle
import re
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from browser import chromium

from harness.report.page import page_files, render_page
from harness.report.plots import export
from harness.report.plots.chart import Axis, Chart, Look, Series
from harness.results.figures import MethodFigures, TrainingCurve
from records import dataset, figures, method, summary

ROC = [(0, 0), (0.2, 0.6), (1, 1)]
CHART = Chart("Title", "名前 $x_$", Axis("x", [0, 1]), Axis("y", [0, 1]), [Series(ROC, Look("red"))])


def plots(*methods, **curves):
    """The tree of each plot, by its kind."""
    run = summary(dataset(*methods))
    files = render_page(run, figures(run, **curves))
    return {path[12:-4]: fromstring(text) for path, text in files.items() if path.endswith(".svg")}


def texts(svg):
    return [
        text.text for text in svg.findall(".//{*}text") if text not in svg.findall("*[@display='none']/*")
    ]


def dots(svg):
    """Where each dot lies on the horizontal axis, read off its ticks, by its hint."""
    ticks = [text for text in svg.findall(".//{*}text") if re.fullmatch(r"[\d.]+%?", text.text)]
    ticks = [(float(t.get("x")), float(t.text.strip("%"))) for t in ticks if t.get("text-anchor") == "middle"]
    return {
        group[0].text: [
            np.interp(float(dot.get("x")), *np.transpose(ticks)) for dot in group.findall(".//{*}use")
        ]
        for group in svg.findall(".//{*}title/..")
    }


def test_a_dot_lies_where_the_axis_says_and_a_hidden_score_has_none():
    svg = plots(method("a", 0.87), method("ref", 0.52, seconds=0), method("b", None))["leaderboard"]
    assert dots(svg) == {
        "a: 0.870 (0.850 to 0.900)": [pytest.approx(0.87)],
        "ref: 0.520 (0.500 to 0.550)": [pytest.approx(0.52)],
    }


def test_methods_need_not_have_the_same_curves_and_rare_risks_are_shown_as_shares():
    curves = {
        "_a": {"roc": ROC},
        "ref": {"calibration": [(2, 2), (8, 7)], "precision-recall": [(0.5, 9), (1, 4)]},
    }
    drawn = plots(method("b", 0.9), method("_a", 0.8), method("ref", 0.7), per=1000, **curves)
    assert set(drawn) == {"leaderboard", "time", "roc", "calibration", "precision-recall"}
    assert {"b", "_a", "ref"} & set(texts(drawn["roc"])) == {"_a"}
    assert dots(drawn["calibration"]) == {"ref": pytest.approx([0.2, 0.8])}  # per cent


def test_only_the_reference_and_the_best_three_others_stand_out():
    names = ["a", "ref", "b", "c", "x", "y"]
    svg = plots(*(method(name, 0.8) for name in names), **{name: {"roc": ROC} for name in names})["roc"]
    assert [text for text in texts(svg) if text in names] == ["a", "ref", "b", "c"]
    assert "other methods" in texts(svg)


def test_the_plots_of_a_page_share_no_id_and_its_patterns_match_no_file_of_a_user():
    run = summary(*[dataset(method("ref", 0.7), name="../A b")] * 2)
    files = render_page(run, figures(run))
    page = files["report.html"].decode()
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids)) and set(re.findall(r'href="#([^"]+)"', page)) <= set(ids)
    assert "figures/2-a-b-time.svg" in files
    paths = [*files, "figures/mine.svg", "figures/2024-final-roc.svg", "figures/1-a-mine.svg"]
    assert [path for path in paths for pattern in page_files(run) if fnmatch(path, pattern)] == list(files)


def test_in_a_browser_eighteen_names_beside_crowded_points_do_not_cover_each_other():
    random, datasets = np.random.default_rng(0), []
    for _ in range(3):
        scores = sorted([*random.uniform(0.8, 0.86, 12), *random.uniform(0.5, 0.8, 6)], reverse=True)
        methods = [
            method(f"method-{n}", x, seconds=10 ** random.uniform(-3, 1)) for n, x in enumerate(scores)
        ]
        datasets.append(dataset(*methods))
    run, page = summary(*datasets), Path("report.html")
    page.write_bytes(render_page(run, figures(run))["report.html"])
    with chromium(Path("profile").resolve()) as tab:
        tab.open(page, 1280)
        sides = "({left, top, right, bottom}) => [left, top, right, bottom]"
        found = f"[...document.querySelectorAll('.label text')].map(text => text.getBoundingClientRect()).map({sides})"
        boxes = np.array(tab.evaluate(found))
    shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
    assert ((shared > 2).all(axis=2) == np.eye(3 * 18)).all()


@pytest.mark.filterwarnings("error")
def test_a_chart_is_also_a_pdf_with_its_font_inside_and_no_date():
    pdf = export({"a": CHART})["a.pdf"]
    assert pdf.startswith(b"%PDF") and b"/CharProcs" in pdf and b"CreationDate" not in pdf
    assert pdf == export({"a": CHART})["a.pdf"]


SCRIPT = """
import pickle, sys, threading
from harness.report import formats, page, plots, reproduction
assert not {"matplotlib", "jinja2"} & set(sys.modules)
threading.Thread(target=page.preload).start()
sys.stdout.buffer.write(plots.export({"a": pickle.load(sys.stdin.buffer)})["a.svg"])
assert "matplotlib" not in sys.modules
"""


@pytest.mark.parametrize("asked", ["ps", "not-installed"])
def test_a_users_settings_and_a_home_that_cannot_be_written_change_nothing_and_print_nothing(asked):
    Path("matplotlibrc").write_text(
        "font.size: 30\ntext.usetex: True\nsavefig.bbox: tight\nbackend: pdf\nno.such: 1\n"
    )
    home = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "MPLCONFIGDIR"], "matplotlibrc/home")
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        input=pickle.dumps(CHART),
        env=os.environ | home | {"MPLBACKEND": asked},
        capture_output=True,
    )
    assert (done.stderr, done.stdout) == (b"", export({"a": CHART})["a.svg"])
    assert "名前 $x_$" in texts(fromstring(done.stdout))


@pytest.mark.parametrize(("last", "drawn"), [(0.361, False), (0.3, True)])
def test_a_loss_is_not_drawn_where_it_moves_by_little_more_than_its_rounding(last, drawn):
    run = summary(dataset(method("ref", 0.7)).but(simulated=False))
    [own] = (plotted := figures(run)).datasets
    curve = TrainingCurve(step="epoch", losses={"tuning": [(1, 0.363), (2, last)]})
    own = own.but(methods={"ref": MethodFigures(curves={}, subgroups={}, training=curve)})
    assert any("training" in path for path in render_page(run, plotted.but(datasets=[own]))) == drawn
