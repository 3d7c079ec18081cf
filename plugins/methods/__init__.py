"""The built-in methods."""

from harness import Method, hookimpl

from .. import declared


@hookimpl
def harness_methods() -> list[Method]:
    return declared(__name__, Method)
