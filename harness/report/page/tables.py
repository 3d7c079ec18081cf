"""The tables that only the page has."""

import shlex

from ...results.figures import SubgroupResult
from ...results.summary import HIDDEN, Summary
from ..markup import Table
from ..plots.dataset import PlottedDataset


def subgroups(dataset: PlottedDataset) -> Table:
    def cell(figure: SubgroupResult | None) -> str:
        return "{:.3f} ({:.2f}, {:.2f})".format(figure.mean, *figure.ci) if figure else HIDDEN

    names = dataset.subgroups
    rows = [[one.name, *(cell(one.subgroups.get(name)) for name in names)] for one in dataset.methods]
    return Table(f"{dataset.metric} by sex and age (95% interval)", ["method", *names], rows)


def settings(summary: Summary) -> Table:
    rows = [[name.replace("_", " "), ", ".join(values)] for name, values in _options(summary).items()]
    rows += [[f"digest of {dataset.name}", dataset.digest] for dataset in summary.datasets]
    return Table("Settings", ["setting", "value"], rows, (0, 1))


def command(summary: Summary) -> str:
    lines = ["harness run"]
    for name, values in _options(summary).items():
        option = f"--{name.replace('_', '-')}"
        given = values if name in ("set", "plugin") else [",".join(values)]
        lines += [option] if name in ("tune", "debug") else [shlex.join([option, value]) for value in given]
    return " \\\n  ".join(lines)


def _options(summary: Summary) -> dict[str, list[str]]:
    """Each option that applies, with its values as text."""
    given = summary.settings.model_dump() | {
        "set": [f"{key}={value}" for key, value in summary.settings.set.items()],
        "tune": "yes" if summary.settings.tune else None,
        "debug": None if summary.isolated else "yes",
    }
    if summary.settings.protocol != "kfold":
        given |= {"folds": None, "repeats": None}
    return {
        name: list(map(str, value if isinstance(value, list) else [value]))
        for name, value in given.items()
        if value not in (None, [])
    }
