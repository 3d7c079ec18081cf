from typing import Annotated, Literal

from typer import Option

from . import options
from .messages import show


def command(
    model: options.Model,
    plugin: options.Plugins = None,
    format: Annotated[Literal["table", "json", "markdown"], Option(help="What to print.")] = "table",
) -> None:
    """Show what a saved model predicts, for whom, and its equation or rules."""
    from ..api import models
    from ..report.model_card import render_card

    show(render_card(models.show(model, plugin=plugin).card, format))
