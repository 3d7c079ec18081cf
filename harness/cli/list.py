import json
from typing import Annotated, Any, Literal

from typer import Option

from . import options
from .messages import show

APPLIES = {"one": "one target", "several": "several targets", "any": "any number of targets"}


def command(
    plugin: options.Plugins = None,
    format: Annotated[Literal["table", "json"], Option(help="What to print.")] = "table",
) -> None:
    """List the methods, datasets and metrics, with their parameters."""
    from ..api.listing import catalogue
    from ..report.markup import Table, terminal

    listed = catalogue(plugin or [])
    if format == "json":
        return show(json.dumps(listed, indent=1, default=str))
    tables = [
        Table(
            "",
            [kind, "from", "about"],
            [[one["name"], one["origin"], _about(one)] for one in entries],
            (0, 1, 2),
        )
        for kind, entries in listed.items()
    ]
    show(terminal(tables))


def _about(entry: dict[str, Any]) -> str:
    if "applies" in entry:
        details = [APPLIES[entry["applies"]], *([] if entry["higher_is_better"] else ["lower is better"])]
    else:
        details = [
            f"{key} (required)" if key in entry["required"] else f"{key}={default}"
            for key, default in entry["parameters"].items()
        ]
    return entry["description"] + (f" [{', '.join(details)}]" if details else "")
