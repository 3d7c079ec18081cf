"""The sets of parameters that `--tune` tries."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.plugins import Method
from .parameters import check_grid, parameters_of

MOST_POINTS = 10**6  # of a grid that is drawn from as a whole; a larger one is drawn from a key at a time


def candidates(method: Method, given: Mapping[str, Any], trials: int, seed: int) -> list[dict[str, Any]]:
    """The defaults, and a seeded draw from the grid that makes up `trials`. `given` beats the grid."""
    grid: dict[str, Any] = {
        key: values for key, values in method.grid.items() if trials > 1 and key not in given
    }
    drawn = {
        key: values.rvs(trials, random_state=_stream(seed, key)).tolist()
        for key, values in grid.items()
        if hasattr(values, "rvs")
    }
    check_grid(method.name, method.build, grid | drawn)
    listed = {key: list(values) for key, values in grid.items() if key not in drawn}
    defaults = {key: parameters_of(method.build)[key].default for key in grid}
    if drawn or math.prod(map(len, listed.values())) > MOST_POINTS:
        places = {
            key: _stream(seed, key).integers(len(values), size=trials) for key, values in listed.items()
        }
        drawn |= {key: [values[place] for place in places[key]] for key, values in listed.items()}
        points = [{key: drawn[key][trial] for key in grid} for trial in range(trials - 1)]
    else:
        points = _distinct_points(listed, defaults, trials - 1, np.random.default_rng(seed))
    return [{**point, **given} for point in [defaults, *points]]


def _stream(seed: int, key: str) -> np.random.Generator:
    """Each key has its own, so that more trials begin with the same ones."""
    return np.random.default_rng([seed, *key.encode()])


def _distinct_points(
    grid: Mapping[str, list[Any]], defaults: Mapping[str, Any], count: int, random: np.random.Generator
) -> list[dict[str, Any]]:
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    others = [point for point in points if point != defaults]
    return [others[index] for index in sorted(random.permutation(len(others))[:count])]
