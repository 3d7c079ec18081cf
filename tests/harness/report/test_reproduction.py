from xml.etree.ElementTree import fromstring

import pytest

from harness.report.reproduction import Plot, Section, render_reproduction

ROWS = [
    {"code": "=1+1", "AUROC": 0.7, "AUROC SD": 0.11},
    {"code": "<script>$x_$", "AUROC": 0.123456789, "AUROC low": 0.1, "AUROC high": 0.2},
    {"code": "failed", "AUROC": None},
]
DOTS = Plot("dots", ["AUROC"], "AUROC")


def rendered(rows=ROWS, plot=DOTS, digits=2, simulated=True):
    section = Section("codes", "Codes", ["Text."], rows, plot, digits)
    return render_reproduction("A paper", ["First."], [section], dataset="d", simulated=simulated)


def test_a_figure_shares_its_cell_with_its_spread_and_text_stays_text():
    files = rendered()
    page = files["README.md"]
    assert page.startswith("# A paper\n\nFirst.\n\n## Codes")
    assert "0.70 ± 0.11" in page and "0.12 (0.10 to 0.20)" in page
    assert "<script>" not in page and "nan" not in page
    assert files["codes.csv"].splitlines()[1:] == [
        "True,'=1+1,0.7,0.11,,",
        "True,<script>$x_$,0.12346,,0.1,0.2",
        "True,failed,,,,",
    ]
    assert {"<script>$x_$", "d · simulated data"} <= set(fromstring(files["codes.svg"]).itertext())


def test_no_file_of_real_data_depends_on_a_fourth_decimal():
    one, other = (rendered([{"code": "a", "AUROC": x}], digits=5, simulated=False) for x in (0.1231, 0.1234))
    assert one == other
    assert "0.123 " in one["README.md"] and one["codes.csv"].endswith("False,a,0.123\n")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("plot", [Plot("lines", ["_a", "b"], "y"), Plot("dots", ["_a", "b"], "y", log=True)])
@pytest.mark.parametrize("values", [[None, None], [0.0, 2.0]])
def test_missing_figures_and_a_zero_on_a_log_scale_are_left_out(plot, values):
    svg = rendered([{"k": k, "_a": value, "b": None} for k, value in enumerate(values)], plot)["codes.svg"]
    assert {"_a", "b"} <= set(fromstring(svg).itertext())
    assert b"nan" not in svg
