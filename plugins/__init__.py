"""The built-in plugins. They use only public `harness` names, as an outside plugin would."""

from importlib import import_module
from pkgutil import iter_modules
from typing import TypeVar

Record = TypeVar("Record")


def declared(package: str, kind: type[Record]) -> list[Record]:
    """The records of this kind at the top of a package's modules: adding a module adds a built-in."""
    names = [module.name for module in iter_modules(import_module(package).__path__) if not module.ispkg]
    values = [value for name in names for value in vars(import_module(f"{package}.{name}")).values()]
    return [value for value in values if isinstance(value, kind)]
