"""The command line: one module a command, each parsing and printing only."""

import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from ..core.errors import BadInput, MethodFailed
from .messages import messages_on_stderr

COMMANDS = (
    "run",
    "list",
    "cohort",
    "report",
    "explain",
    "fit",
    "predict",
    "new",
    "check",
    "gate",
    "synth",
    "reproduce",
    "cache",
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit 0: done. 1: a method failed or regressed. 2: bad input. 130: interrupted."""
    app = typer.Typer(
        help="Compare methods that predict disease from coded medical histories: "
        "the same patients, the same splits, nothing leaked.",
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    for name in COMMANDS:
        app.command(name)(import_module(f"{__name__}.{name}").command)
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        with messages_on_stderr():
            return app(arguments, prog_name="harness", standalone_mode=False) or 0
    except MethodFailed as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except BadInput as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except typer.TyperException as error:
        command = f"{arguments[0]} " if arguments[0] in COMMANDS else ""
        message = f"{error.format_message().rstrip('.')}. See harness {command}--help."
    print(f"error: {message}", file=sys.stderr)
    return 2
