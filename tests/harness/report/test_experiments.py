from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import BadInput
from harness.report.experiments import Experiment, Plot, check_free, write

ROWS = [
    {"code": "=1+1", "AUROC": 0.7, "AUROC SD": 0.11},
    {"code": "<script>$x_$", "AUROC": 0.123456789, "AUROC low": 0.1, "AUROC high": 0.2},
    {"code": "failed", "AUROC": None},
]


def written(name="codes"):
    experiment = Experiment(name, "Codes", ["Text."], ROWS, Plot("dots", ["AUROC"], "AUROC"), digits=2)
    write(Path(), ["First."], [experiment], {"title": "A paper", "simulated": True})
    return {path.name: path.read_text() for path in Path().iterdir()}


def test_a_figure_shares_its_cell_with_its_spread_and_text_stays_text():
    files = written()
    page = files["README.md"]
    assert page.startswith("# A paper\n\nFirst.\n\n## Codes")
    assert "0.70 ± 0.11" in page and "0.12 (0.10 to 0.20)" in page
    assert "<script>" not in page and "nan" not in page
    assert files["codes.csv"].splitlines()[1:] == [
        "True,'=1+1,0.7,0.11,,",
        "True,<script>$x_$,0.12346,,0.1,0.2",
        "True,failed,,,,",
    ]
    assert {"<script>$x_$", "Simulated data"} <= set(ElementTree.fromstring(files["codes.svg"]).itertext())


def test_the_same_results_give_the_same_files():
    assert written() == written()


def test_a_reproduction_replaces_an_earlier_one_and_nothing_else():
    written("old")
    check_free(Path())
    assert set(written("new")) == {"README.md", "reproduction.json", "new.csv", "new.svg"}
    Path("reproduction.json").unlink()
    with pytest.raises(BadInput, match=r"holds README\.md, which no reproduction wrote"):
        check_free(Path())
