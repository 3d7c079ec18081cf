from importlib.util import find_spec

import pytest

import harness
from builders import ROOT
from runs import rows

PLUGINS = sorted((ROOT / "examples/plugins").glob("*.py"))


@pytest.mark.parametrize("file", PLUGINS, ids=lambda file: file.stem)
def test_each_example_keeps_the_contract(file):
    if file.stem == "lstm" and not find_spec("torch"):
        pytest.skip("this example needs torch, which the project does not")
    result = harness.check(file.stem, plugin=file)
    assert result, str(result)


def test_the_examples_run_together():
    run = harness.run("forest,markov", "clinic", plugin=PLUGINS, set="forest.trees=20", report=False)
    for row in rows(run.summary).values():
        figures = {name: figure["mean"] for name, figure in row["metrics"].items()}
        assert figures["auroc"] > 0.6
        assert figures["youden"] == pytest.approx(figures["sensitivity"] + figures["specificity"] - 1)
