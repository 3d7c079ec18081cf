"""The command line: one module a command, each parsing and printing only."""

from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit 0: done. 1: a method failed or regressed. 2: bad input. 130: interrupted."""
    try:
        from .app import exit_code  # Ctrl-C may come during the imports too

        return exit_code(arguments)
    except KeyboardInterrupt:
        return 130
