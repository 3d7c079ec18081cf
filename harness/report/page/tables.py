"""What only the page tabulates, since it comes from the figures."""

from collections.abc import Iterator

import numpy as np

from ...results.summary import HIDDEN
from ..markup import Table
from ..numbers import estimate, percent
from ..plots.dataset import PlottedDataset

GROUPS_AT_ONCE = 7


def subgroups(dataset: PlottedDataset) -> Iterator[Table]:
    """Methods by subgroups."""
    for start in range(0, len(dataset.subgroups), GROUPS_AT_ONCE):
        names, rows = dataset.subgroups[start : start + GROUPS_AT_ONCE], []
        for method in dataset.methods:
            figures = map(method.subgroups.get, names)
            rows.append([method.name, *(estimate(one.mean, one.ci) if one else HIDDEN for one in figures)])
        yield Table(f"{dataset.subgroup_metric} by subgroup (95% interval)", ["method", *names], rows)


def spreads(dataset: PlottedDataset) -> dict[str, str]:
    """The tenth and the ninetieth percentile of each method's risks, read off its bands."""
    found = {}
    for method in dataset.methods:
        if points := dataset.figures.curve(method.name, "spread"):
            risks, below = np.transpose(points)
            found[method.name] = " to ".join(map(percent, np.interp([0.1, 0.9], below, risks)))
    return found
