"""Finds the command, runs it, and turns each error into one line."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from ..core.errors import BadInput, MethodFailed
from ..engine.executors.server import start_server
from .messages import messages_on_stderr
from .streams import tolerant_streams

COMMANDS = (
    "run",
    "list",
    "cohort",
    "splits",
    "report",
    "explain",
    "fit",
    "predict",
    "validate",
    "show",
    "new",
    "check",
    "gate",
    "synth",
    "reproduce",
    "cache",
)
WITH_JOBS = ("run", "report", "explain", "fit", "predict", "validate", "show", "check", "gate", "reproduce")


def exit_code(arguments: Sequence[str] | None) -> int:
    app = typer.Typer(
        help="Compare methods that predict disease from coded medical histories: "
        "the same patients, the same splits, nothing leaked.",
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    for name in COMMANDS:
        app.command(name)(import_module(f"{__package__}.{name}").command)
    if arguments is None:  # this process is the command, so it need not free each object before it ends
        atexit.register(gc.freeze)
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    with tolerant_streams() as output:
        try:
            if arguments[0] in WITH_JOBS and not {"--help", "--debug", "--scheduler"} & set(arguments):
                start_server()  # it loads its libraries while this process loads its own
            with messages_on_stderr(draws_bar="--debug" not in arguments):  # a bar would cover a debugger
                code = app(arguments, prog_name="harness", standalone_mode=False) or 0
            output.require_written()
            return code
        except MethodFailed as error:
            print(f"error: {error}", file=sys.stderr)
            return 1
        except BadInput as error:
            message = str(error)
        except MemoryError:
            message = "Memory ran out. Use a smaller cohort or a shorter history_days, or allow more memory."
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        except typer.TyperException as error:
            command = f"{arguments[0]} " if arguments[0] in COMMANDS else ""
            message = f"{error.format_message().rstrip('.')}. See harness {command}--help."
        print(f"error: {message}", file=sys.stderr)
        return 2
