import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from . import options
from .messages import show

if TYPE_CHECKING:
    from ..api.listing import ListedDataset, ListedMethod, ListedMetric, ListedParameter

APPLIES = {"one": "one target", "several": "several targets", "any": "any number of targets"}


def command(
    plugin: options.Plugins = None,
    format: Annotated[Literal["table", "json"], Option(help="What to print.")] = "table",
) -> None:
    """List the methods, datasets and metrics, with their parameters, limits and grids."""
    from ..api.listing import catalogue
    from ..report.markup import Table, terminal

    listed = catalogue(plugin or [])
    if format == "json":
        content = {
            "methods": [_json(method) for method in listed.methods],
            "datasets": [_json(dataset) for dataset in listed.datasets],
            "metrics": [vars(metric) for metric in listed.metrics],
        }
        return show(json.dumps(content, indent=1, default=str))
    rows = {
        "methods": [row for method in listed.methods for row in _rows(method, method.grid)],
        "datasets": [row for dataset in listed.datasets for row in _rows(dataset, {})],
        "metrics": [_metric_row(metric) for metric in listed.metrics],
    }
    show(terminal([Table("", [kind, "from", "about"], rows[kind], (0, 1, 2)) for kind in rows]))


def _json(entry: "ListedMethod | ListedDataset") -> dict[str, Any]:
    limits = {
        one.name: {key: limit for key, limit in vars(one.limits).items() if limit is not None}
        for one in entry.parameters
    }
    return vars(entry) | {
        "parameters": {one.name: one.default for one in entry.parameters},
        "required": [one.name for one in entry.parameters if one.required],
        "limits": {name: declared for name, declared in limits.items() if declared},
    }


def _rows(entry: "ListedMethod | ListedDataset", grid: dict[str, list[Any]]) -> list[list[str]]:
    parameters = [["", "", _parameter_text(one, grid.get(one.name, []))] for one in entry.parameters]
    return [[entry.name, entry.origin, entry.description], *parameters]


def _parameter_text(parameter: "ListedParameter", grid: list[Any]) -> str:
    setting = (
        f"{parameter.name} (required)" if parameter.required else f"{parameter.name}={parameter.default}"
    )
    details = [str(parameter.limits), f"grid {', '.join(map(str, grid))}" if grid else ""]
    return f"- {setting}: {'; '.join(filter(None, details))}".removesuffix(": ")


def _metric_row(metric: "ListedMetric") -> list[str]:
    details = APPLIES[metric.applies] + ("" if metric.higher_is_better else ", lower is better")
    details += "" if metric.ideal is None else f", best at {metric.ideal:g}"
    return [metric.name, metric.origin, f"{metric.description} [{details}]"]
