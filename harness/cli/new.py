from typing import Annotated, Literal

from typer import Argument

from .messages import show


def command(
    kind: Annotated[Literal["method", "dataset", "metric"], Argument()],
    name: Annotated[str, Argument(help="The plugin's name, and its folder's.")],
) -> None:
    """Start an installable plugin, with a test, in ./NAME."""
    from ..api.scaffold import new

    folder = new(kind, name)
    show(f"Wrote {folder}/. Next:\n  pip install -e ./{folder}\n  harness check {name}")
