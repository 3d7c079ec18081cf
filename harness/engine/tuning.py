"""The sets of parameters that `--tune` tries."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.plugins import Method
from .parameters import check_grid, parameters_of

BUDGET = 8  # candidates a method


def candidates(method: Method, given: Mapping[str, Any], tune: bool, seed: int) -> list[dict[str, Any]]:
    """The defaults, and under `tune` a seeded draw from the grid up to the budget. `given` beats the grid."""
    grid = {key: values for key, values in method.grid.items() if tune and key not in given}
    check_grid(method.name, method.build, grid)
    parameters = parameters_of(method.build)
    defaults = {key: parameters[key].default for key in grid}
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    others = [point for point in points if point != defaults]
    drawn = sorted(np.random.default_rng(seed).permutation(len(others))[: BUDGET - 1])
    return [{**point, **given} for point in [defaults, *(others[index] for index in drawn)]]
