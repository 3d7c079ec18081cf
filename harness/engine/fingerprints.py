"""Digests of data, code and files."""

import glob
import hashlib
import itertools
import os
import platform
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..core.histories import Labelled
from .plugin_errors import INSTALLED
from .plugin_files import PluginFile, imported_names
from .registry import BUILT_IN, Entry, package_of

DISTRIBUTION = "risk-harness"
MOST_FILES = 100_000  # in a folder that a parameter names


def digest(*parts: Any) -> str:
    """Of arrays, bytes, and values whose repr tells all of them."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            content = part if isinstance(part, bytes) else repr(part).encode()
            hasher.update(b"%d:%b" % (len(content), content))
    return hasher.hexdigest()


def short_digest(whole: str) -> str:
    """For people and their tables. No program takes it for a number."""
    return f"sha256:{whole[:12]}"


def data_digest(data: Labelled) -> str:
    columns = [
        one for name, one in vars(data.histories).items() if name != "value" or data.histories.has_values
    ]
    columns += [] if data.groups is None else [data.groups]
    return digest(*columns, data.labels, data.at_risk, data.targets, data.target_codes)


def value_digest(value: Any) -> str | None:
    """Of a parameter, with any file or folder that it names. None for an object, which has nothing to go by."""
    if isinstance(value, list | tuple | dict):
        parts = [value_digest(item) for item in (value.items() if isinstance(value, dict) else value)]
        return None if None in parts else digest(type(value).__name__, parts)
    if isinstance(value, str | Path):
        files = list(itertools.islice(_named_files(os.path.expanduser(value)), MOST_FILES))  # noqa: PTH111
        return digest(value, files) if len(files) < MOST_FILES else None
    return digest(value) if isinstance(value, int | float | np.generic | None) else None


@cache
def versions() -> dict[str, str]:
    """Of Python, harness and the libraries that it requires."""
    required = [
        re.split(r"[^\w.-]", line)[0] for line in metadata.requires(DISTRIBUTION) or () if ";" not in line
    ]
    return {"python": platform.python_version(), **installed_versions([DISTRIBUTION, *required])}


def installed_versions(names: Iterable[str]) -> dict[str, str]:
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in names}
    return {name: one.version for name, one in found.items() if one}


def plugin_version(entry: Entry) -> tuple[str, str]:
    """Its package and that one's version, or its file and a digest of the text."""
    if isinstance(code := entry.ref.code, PluginFile):
        return entry.origin, short_digest(digest(*code.texts))
    if isinstance(code, bytes):
        return "python", platform.python_version()
    name = DISTRIBUTION if package_of(code) == BUILT_IN else entry.origin
    return name, installed_versions([name]).get(name, "unknown")


def package_digest(package: str) -> str:
    return digest(*(part for path, content in _files(package).items() for part in (path, content)))


def code_digest(code: str | PluginFile) -> str:
    """A plugin's own files, and when each library that it imports was installed."""
    if isinstance(code, PluginFile):
        return digest(*code.texts, _libraries(code.texts))
    if (package := package_of(code)) == BUILT_IN:  # its methods use nothing of its metrics or datasets
        return package_digest(code)
    return digest(package_digest(package), _libraries(_sources(package)))


def _named_files(name: str) -> Iterator[tuple[Any, ...]]:
    """A name may be a pattern, or the common start of a checkpoint's files."""
    matches = [name] if os.path.exists(name) else []  # noqa: PTH110  (Path fails on a long text)
    if not matches and name and "\0" not in name:
        matches = sorted(glob.glob(name + ("*" if re.search("[/*]", name) else "[.-]*")))  # noqa: PTH207
    for path in map(Path, matches):
        if path.is_file() and os.access(path, os.R_OK):
            with path.open("rb") as stream:
                yield path, hashlib.file_digest(stream, "sha256").hexdigest()
        for folder, inner, files in os.walk(path, followlinks=True):
            inner.sort()
            yield (folder,)
            for file in filter(os.path.exists, (Path(folder, one) for one in sorted(files))):
                status = file.stat()  # not read, since a folder may be large and named by chance
                yield file, status.st_size, status.st_mtime_ns, status.st_ctime_ns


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


def _sources(package: str) -> list[bytes]:
    return [content for path, content in _files(package).items() if path.endswith(".py")]


def _libraries(sources: Iterable[str | bytes]) -> list[tuple[str, Any]]:
    """One that may be edited counts by its files, and by what it imports in turn."""
    waiting, seen = list(sources), {"harness", "__main__", *sys.stdlib_module_names}
    found: list[tuple[str, Any]] = []
    while waiting:
        names = set()
        with suppress(SyntaxError, ValueError):  # a library may hold files that are never imported
            names = imported_names(waiting.pop()) - seen
        seen |= names
        for name in sorted(names):
            if spec := find_spec(name):
                places = (
                    [spec.origin] if spec.origin and spec.has_location else spec.submodule_search_locations
                )
                for place in map(Path, places or ()):
                    if INSTALLED.isdisjoint(place.parts):
                        found.append((name, package_digest(name)))
                        waiting += _sources(name)
                    else:
                        found.append((name, place.stat().st_mtime_ns))
    return found
