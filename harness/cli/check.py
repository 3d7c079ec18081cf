from typing import Annotated

from typer import Argument, Option

from . import options
from .messages import show


def command(
    name: Annotated[str, Argument(help="A method, dataset or metric.")],
    plugin: options.Plugins = None,
    set: options.Settings = None,
    timeout: Annotated[float, Option(help="Seconds for one rule.")] = 300,
    debug: options.Debug = False,
) -> int:
    """Test a plugin against the contract."""
    from ..api.checking import check

    result = check(name, plugin=plugin, set=set, timeout=timeout, debug=debug)
    show(str(result))
    return 0 if result else 1
