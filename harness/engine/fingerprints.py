"""Digests of everything that a result depends on."""

import hashlib
import platform
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..core.histories import Labelled
from .plugin_files import PluginFile, imported_names

DISTRIBUTION = "risk-harness"


def digest(*parts: Any) -> str:
    """Of arrays, bytes, and whatever `is_plain`."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            content = part if isinstance(part, bytes) else repr(part).encode()
            hasher.update(b"%d:%b" % (len(content), content))
    return hasher.hexdigest()


def is_plain(value: Any) -> bool:
    """Whether its repr tells all of it. An array's or a model's does not."""
    if isinstance(value, list | tuple | dict):
        return all(map(is_plain, value.items() if isinstance(value, dict) else value))
    return isinstance(value, str | int | float | Path | np.generic | None)


def data_digest(data: Labelled) -> str:
    return digest(*vars(data.histories).values(), data.labels, data.at_risk, data.targets, data.target_codes)


@cache
def versions() -> dict[str, str]:
    """Of Python, harness and the libraries that it requires."""
    required = [
        re.split(r"[^\w.-]", line)[0] for line in metadata.requires(DISTRIBUTION) or () if ";" not in line
    ]
    installed = {
        name: next(iter(metadata.distributions(name=name)), None) for name in [DISTRIBUTION, *required]
    }
    return {
        "python": platform.python_version(),
        **{name: one.version for name, one in installed.items() if one},
    }


def package_digest(package: str) -> str:
    return digest(*(part for path, content in _files(package).items() for part in (path, content)))


def code_digest(code: str | PluginFile) -> str:
    """A plugin's own files, and when each library that it imports was installed."""
    if isinstance(code, PluginFile):
        return digest(*code.texts, _libraries(code.texts))
    if code == "harness_plugins":  # imports only what versions() covers
        return package_digest(code)
    sources = [content for path, content in _files(code).items() if path.endswith(".py")]
    return digest(package_digest(code), _libraries(sources))


def _files(package: str) -> dict[str, bytes]:
    spec = find_spec(package)
    if spec is None:
        return {}
    if spec.submodule_search_locations is None:
        return {f"{package}.py": Path(str(spec.origin)).read_bytes()}
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for root in map(Path, spec.submodule_search_locations)
        for path in sorted(root.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "__pycache__")) for part in path.relative_to(root).parts)
    }


def _libraries(sources: Iterable[str | bytes]) -> list[tuple[str, Any]]:
    names = (
        {name for source in sources for name in imported_names(source)}
        - sys.stdlib_module_names
        - {"harness"}
    )
    found = []
    for name in sorted(names):
        spec = find_spec(name)
        if spec is None:
            continue
        places = [spec.origin] if spec.origin and spec.has_location else spec.submodule_search_locations or ()
        for place in map(Path, places):
            installed = {"site-packages", "dist-packages"} & set(
                place.parts
            )  # or else someone may be editing it
            found.append((name, place.stat().st_mtime_ns if installed else package_digest(name)))
    return found
