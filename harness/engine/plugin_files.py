"""`--plugin` files as plain data, so that every worker runs the very text that the cache key covers."""

import ast
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from ..core.errors import BadInput, one_line

Plugins = str | Path | Sequence[str | Path] | None


@dataclass(frozen=True)
class ModuleText:
    path: Path
    text: str


@dataclass(frozen=True)
class PluginFile:
    source: ModuleText
    neighbours: tuple[ModuleText, ...]  # the modules beside it that it imports

    @property
    def texts(self) -> list[str]:
        return [source.text for source in (self.source, *self.neighbours)]

    def load(self) -> ModuleType:
        importer = _Importer({source.path.stem: source for source in self.neighbours})
        for name in importer.sources:
            sys.modules.pop(name, None)  # it may have been edited since this process last loaded it
        sys.meta_path.insert(0, importer)
        name = f"harness_plugin_{self.source.path.stem}"  # so that lightgbm.py does not hide lightgbm
        importer.sources[name] = self.source
        sys.modules[name] = module = module_from_spec(ModuleSpec(name, importer))
        importer.exec_module(module)
        return module


def imported_names(text: str | bytes) -> set[str]:
    """The top-level modules that a source imports, anywhere in it."""
    names = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
    return {name.partition(".")[0] for name in names}


def plugin_paths(plugin: Plugins) -> list[str | Path]:
    return [plugin] if isinstance(plugin, str | Path) else list(plugin or ())


def read_plugin_files(plugin: Plugins) -> tuple[PluginFile, ...]:
    files = []
    for path in {Path(path).resolve(): Path(path) for path in plugin_paths(plugin)}.values():
        if not path.is_file():
            raise BadInput(
                f"--plugin {path}: there is no such file. Give a .py file, or pip install a package."
            )
        try:
            first, *neighbours = _with_neighbours(path.resolve(), {}).values()
        except (SyntaxError, ValueError, RecursionError) as error:
            raise BadInput(f"--plugin {path} will not load: {one_line(error)}") from error
        files.append(PluginFile(first, tuple(neighbours)))
    return tuple(files)


def _with_neighbours(path: Path, found: dict[Path, ModuleText]) -> dict[Path, ModuleText]:
    found[path] = ModuleText(path, decode_source(path.read_bytes()))
    for name in sorted(imported_names(found[path].text)):
        beside = path.with_name(f"{name}.py")
        if beside not in found and beside.is_file() and not _installed_elsewhere(name, beside):
            _with_neighbours(beside, found)
    return found


def _installed_elsewhere(name: str, beside: Path) -> bool:
    spec = find_spec(name)
    return bool(
        spec and spec.origin and not isinstance(spec.loader, _Importer) and Path(spec.origin) != beside
    )


@dataclass
class _Importer(MetaPathFinder, Loader):
    sources: dict[str, ModuleText]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self.sources else None

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__]
        module.__file__ = str(source.path)
        exec(compile(source.text, source.path, "exec"), vars(module))
