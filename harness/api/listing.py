"""`harness list`: what is registered."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..core.declarations import Limits, limits_of
from ..core.plugins import Dataset, Method, Metric
from ..engine.parameters import REQUIRED, parameters_of
from ..engine.plugin_files import read_plugin_files
from ..engine.registry import load_registry


@dataclass(frozen=True)
class ListedParameter:
    name: str
    default: Any  # None where it is required
    required: bool
    limits: Limits


@dataclass(frozen=True)
class ListedMethod:
    name: str
    origin: str
    description: str
    parameters: list[ListedParameter]
    grid: dict[str, list[Any]]
    reusable: bool
    gpu: bool


@dataclass(frozen=True)
class ListedDataset:
    name: str
    origin: str
    description: str
    parameters: list[ListedParameter]


@dataclass(frozen=True)
class ListedMetric:
    name: str
    origin: str
    description: str
    applies: str
    higher_is_better: bool
    ideal: float | None


@dataclass(frozen=True)
class Catalogue:
    methods: list[ListedMethod]
    datasets: list[ListedDataset]
    metrics: list[ListedMetric]


def catalogue(plugins: list[Any]) -> Catalogue:
    entries = load_registry(read_plugin_files(plugins)).entries
    return Catalogue(
        [_method(entry.record, entry.origin) for entry in entries["method"].values()],
        [_dataset(entry.record, entry.origin) for entry in entries["dataset"].values()],
        [_metric(entry.record, entry.origin) for entry in entries["metric"].values()],
    )


def _method(method: Method, origin: str) -> ListedMethod:
    description, parameters = _description(method.build), _parameters(method.build)
    grid = {
        key: list(one) if isinstance(one, Iterable) else [_distribution(one)]
        for key, one in method.grid.items()
    }
    return ListedMethod(method.name, origin, description, parameters, grid, method.reusable, method.gpu)


def _dataset(dataset: Dataset, origin: str) -> ListedDataset:
    return ListedDataset(dataset.name, origin, _description(dataset.load), _parameters(dataset.load))


def _metric(metric: Metric, origin: str) -> ListedMetric:
    description = _description(metric.compute)
    return ListedMetric(
        metric.name, origin, description, metric.applies, metric.higher_is_better, metric.ideal
    )


def _distribution(value: Any) -> Any:
    if not hasattr(value, "dist"):
        return value
    arguments = [*map(str, value.args), *(f"{key}={one}" for key, one in value.kwds.items())]
    return f"{value.dist.name}({', '.join(arguments)})"


def _description(function: Callable[..., Any]) -> str:
    bare = isinstance(function, partial) and "__doc__" not in vars(function)
    text = inspect.getdoc(getattr(function, "func") if bare else function) or ""  # noqa: B009
    return text.partition("\n")[0]


def _parameters(function: Callable[..., Any]) -> list[ListedParameter]:
    listed = []
    for name, parameter in parameters_of(function).items():
        required = parameter.default is REQUIRED
        default = None if required else parameter.default
        listed.append(ListedParameter(name, default, required, limits_of(parameter.annotation)))
    return listed
