"""The tables that only the page has."""

import json
import shlex

from ...results.cohort import SubgroupResult
from ...results.experiment import default_name
from ...results.summary import HIDDEN, Summary
from ..markup import Table
from ..plots.dataset import PlottedDataset

REPEATED = ("set", "sweep", "scores", "plugin")


def subgroups(dataset: PlottedDataset) -> Table:
    def cell(figure: SubgroupResult | None) -> str:
        return "{:.3f} ({:.2f}, {:.2f})".format(figure.mean, *figure.ci) if figure else HIDDEN

    names = dataset.subgroups
    rows = [[one.name, *(cell(one.subgroups.get(name)) for name in names)] for one in dataset.methods]
    return Table(f"{dataset.subgroup_metric} by sex and age (95% interval)", ["method", *names], rows)


def settings(summary: Summary) -> Table:
    rows = [[name.replace("_", " "), ", ".join(values)] for name, values in _options(summary).items()]
    rows += [[f"digest of {dataset.name}", dataset.digest] for dataset in summary.datasets]
    return Table("Settings", ["setting", "value"], rows, (0, 1))


def command(summary: Summary) -> str:
    lines = ["harness run"]
    for name, values in _options(summary).items():
        option = f"--{name.replace('_', '-')}"
        given = values if name in REPEATED else [",".join(values)]
        lines += [option] if name in ("tune", "debug") else [shlex.join([option, value]) for value in given]
    return " \\\n  ".join(lines)


def _options(summary: Summary) -> dict[str, list[str]]:
    """Each option that applies, with its values as text."""
    asked = summary.settings
    given = asked.model_dump(exclude={"uses", "dataset_names", "defaults", "paths", "plugins"}) | {
        "methods": [f"{name}={asked.uses[name]}" if name in asked.uses else name for name in asked.methods]
        or [""],
        "dataset": [
            spec if name == default_name(spec) else f"{name}={spec}" for name, spec in asked.datasets.items()
        ],
        "scores": [f"{name}={file}" for name, file in asked.scores.items()],
        "set": [f"{key}={_text(value)}" for key, value in asked.set.items()],
        "sweep": [f"{key}={','.join(map(_text, values))}" for key, values in asked.sweep.items()],
        "tune": "yes" if asked.tune else None,
        "trials": asked.trials if asked.tune else None,
        "debug": None if summary.isolated else "yes",
    }
    if asked.protocol != "kfold":
        given |= {"folds": None, "repeats": None}
    return {
        name: list(map(str, value if isinstance(value, list) else [value]))
        for name, value in given.items()
        if value not in (None, [])
    }


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
