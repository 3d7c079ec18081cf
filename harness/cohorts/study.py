"""Reads a study file, and words what is wrong with it."""

import re
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..core.errors import BadInput, suggest
from ..sources.parsing.toml import check_size, read_toml
from ..sources.settings import EventsSection, PatientsSection, SourceSection, TomlSection
from .settings import VERSION, Design, Outcome, Study

__all__ = ["Study", "read_study"]

SECTIONS: dict[str, type[TomlSection]] = {
    "": Study,
    "source": SourceSection,
    "source.patients": PatientsSection,
    "source.events": EventsSection,
    "outcome": Outcome,
    "design": Design,
}


def read_study(path: str | Path, overrides: Mapping[str, object] | None = None) -> Study:
    """`overrides` replace keys of [design]. They may be text, and "none" restores a key's default."""
    path = Path(path)
    if not path.is_file():
        near = [found.name for found in path.parent.glob("*.toml")]
        raise BadInput(f"There is no study file {path}. {suggest(path.name, near) if near else ''}".strip())
    content = read_toml(path)
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise BadInput(
            f"{path.name} has version {version}, from a newer harness. Upgrade harness to read it."
        )
    for key, value in (overrides or {}).items():
        if key not in Design.model_fields:
            raise BadInput(f'{path.stem} has no setting "{key}". {suggest(key, Design.model_fields)}')
        check_size(value, f"{path.stem}.{key}")
        if isinstance(design := content.setdefault("design", {}), dict):
            design[key] = value
            if str(value).lower() == "none":
                del design[key]
    try:
        study = Study.model_validate(content)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise BadInput(f"{path.name}: {_explain(fault)}") from None
    study._path = path.absolute()
    return study


def _explain(fault: Mapping[str, Any]) -> str:
    keys = [part for part in fault["loc"] if isinstance(part, str)]
    section, key = ".".join(keys[:-1]), keys[-1]
    where = f"[{section}]" if section else "the file"
    match fault["type"]:
        case "extra_forbidden":
            homes = [f"[{home}]" for home, model in SECTIONS.items() if home and key in model.model_fields]
            advice = f"It belongs in {' or '.join(homes)}." if homes else None
            return f'{where} has no key "{key}". {advice or suggest(key, SECTIONS[section].model_fields)}'
        case "missing":
            return f"{where} needs {key if section else f'[{key}]'}."
        case "literal_error":
            choices = re.findall(r"'(.*?)'", fault["ctx"]["expected"])
            given = str(fault["input"])[:80]
            return f'{".".join(keys)} cannot be "{given}". {suggest(given, choices)}'
        case "value_error":
            return f"in {'.'.join(keys)}, {fault['ctx']['error']}."
        case "list_type" if key == "events":
            return "write [[source.events]], with two brackets."
    return f"{'.'.join(keys)} cannot be {reprlib.repr(fault['input'])}. {fault['msg']}."
