"""Reads a study, from a file or a dict, and words what is wrong with it."""

import os
import re
import reprlib
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..core.declarations import readings, shown
from ..core.errors import BadInput, suggest
from ..sources.parsing.toml import check_size, read_toml
from ..sources.postgresql.address import SCHEME
from ..sources.settings import EventsSection, PatientsSection, SourceSection, TomlSection
from .settings import VERSION, Design, Outcome, Study

__all__ = ["Study", "dump_study", "read_study"]

_MODELS: dict[str, type[TomlSection]] = {
    "": Study,
    "source": SourceSection,
    "source.patients": PatientsSection,
    "source.events": EventsSection,
    "outcome": Outcome,
    "design": Design,
}
SECTIONS = {  # the keys of each
    section: [field.alias or key for key, field in model.model_fields.items()]
    for section, model in _MODELS.items()
}
CODE_LISTS = ("codes", "exclude", "among")


def read_study(study: str | Path | Mapping[str, Any], overrides: Mapping[str, object] | None = None) -> Study:
    """From a file, or from a dict, which is called "study" and has its paths from the working folder.

    `overrides` replace keys of [design] and [outcome]. They may be text, and "none" restores a key's default.
    """
    if isinstance(study, Mapping):
        path = Path("study")
        check_size(dict(study), path.name)
        content = _as_toml(study)
    elif isinstance(study, str | os.PathLike):
        path = Path(study)
        content = _read_file(path)
    else:
        raise BadInput(f"A study is the path of a .toml file or a dict, not a {type(study).__name__}.")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise BadInput(
            f"{path.name} has version {version}, from a newer harness. Upgrade harness to read it."
        )
    for key, value in (overrides or {}).items():
        _override(content, path.stem, key, value)
    try:
        checked = Study.model_validate(content)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise BadInput(f"{path.name}: {_explain(fault)}") from None
    checked._path = path.absolute()
    return checked


def dump_study(study: Study) -> dict[str, Any]:
    """The keys that were set, ready for JSON, with no frame and no password."""
    return study.model_dump(mode="json", exclude_unset=True, by_alias=True)


def _read_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        near = [found.name for found in path.parent.glob("*.toml")]
        raise BadInput(f"There is no study file {path}. {suggest(path.name, near) if near else ''}".strip())
    return read_toml(path)


def _as_toml(value: Any) -> Any:
    """A copy, in the types that a file gives. A key that is None is not set."""
    if isinstance(value, Mapping):
        return {str(key): _as_toml(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return list(map(_as_toml, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _override(content: dict[str, Any], name: str, key: str, value: object) -> None:
    homes = {key: home for home in ("design", "outcome") for key in SECTIONS[home]}
    if key not in homes:
        raise BadInput(f'{name} has no setting "{key}". {suggest(key, homes)}')
    check_size(value, f"{name}.{key}")
    if isinstance(section := content.setdefault(homes[key], {}), dict):
        if value is None or (isinstance(value, str) and value.lower() == "none"):
            section.pop(key, None)
        elif isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            section[key] = _inline(f"{name}.{key}", value)
        elif isinstance(value, str) and key in CODE_LISTS:
            section[key] = value.split(",")
        else:
            section[key] = _as_toml(value)


def _inline(label: str, text: str) -> Any:
    """A list or a table, as JSON or as a study file has it. A list may have lost its quotes to the shell."""
    if not isinstance(value := readings(label, text)[0], str):
        return value
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    if items := re.fullmatch(r"\s*\[([^][{}\"']*)\]\s*", text):
        return [item.strip() for item in items[1].split(",")]
    raise BadInput(
        f"{label}: {shown(text)} cannot be read. Write it as in a study file, within single quotes."
    )


def _explain(fault: Mapping[str, Any]) -> str:
    keys = [part for part in fault["loc"] if isinstance(part, str)]
    section, key = ".".join(keys[:-1]), keys[-1]
    where = f"[{section}]" if section else "the study"
    secret = key == "database" or SCHEME.search(str(fault["input"]))
    match fault["type"]:
        case "extra_forbidden" if key == "password":
            return f'{where} has no key "password". Put it in PGPASSWORD or ~/.pgpass.'
        case "extra_forbidden":
            homes = [f"[{home}]" for home, own in SECTIONS.items() if home and key in own]
            advice = f"It belongs in {' or '.join(homes)}." if homes else None
            return f'{where} has no key "{key}". {advice or suggest(key, SECTIONS[section])}'
        case "missing":
            return f"{where} needs {key if section else f'[{key}]'}."
        case "literal_error" if not secret:
            choices = re.findall(r"'(.*?)'", fault["ctx"]["expected"])
            given = str(fault["input"])[:80]
            return f'{".".join(keys)} cannot be "{given}". {suggest(given, choices)}'
        case "value_error":
            return f"in {'.'.join(keys)}, {fault['ctx']['error']}."
        case "list_type" if key == "events":
            return "write [[source.events]], with two brackets. In Python, it is a list of dicts."
    return f"{'.'.join(keys)} cannot be {'that' if secret else reprlib.repr(fault['input'])}. {fault['msg']}."
