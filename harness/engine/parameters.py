"""A plugin's parameters, read from the signature of its `build` or `load`, and `--set` checked against them."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from ..core.errors import BadInput, suggest

Settings = str | Iterable[str] | Mapping[str, Any] | None
"""`["NAME.KEY=VALUE", ...]` as on the command line, or `{"NAME.KEY": value}`."""

REQUIRED = inspect.Parameter.empty


def parameters_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """All but the first, which is the seed."""
    signature = inspect.signature(function)
    with suppress(NameError):  # an annotation imported only for type checkers
        signature = inspect.signature(function, eval_str=True)
    named = list(signature.parameters.values())[1:]
    return {one.name: one for one in named if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)}


def flat_settings(settings: Settings) -> dict[str, Any]:
    if isinstance(settings, Mapping):
        return dict(settings)
    flat = {}
    for item in [settings] if isinstance(settings, str) else settings or ():
        key, equals, value = item.rpartition("=") if item.startswith("=") else item.partition("=")
        if not equals:
            raise BadInput(f'--set "{item}" has no value. Write --set NAME.KEY=VALUE.')
        flat[key.strip()] = value.strip()
    return flat


def settings_by_name(settings: Settings, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    grouped: dict[str, dict[str, Any]] = {name: {} for name in names}
    for path, value in flat_settings(settings).items():
        name, dot, key = path.rpartition(".")
        if not dot:
            raise BadInput(
                f'--set "{path}" does not say whose parameter it is. Write --set NAME.{path}=VALUE.'
            )
        if name not in grouped:
            raise BadInput(
                f'--set {path}: "{name}" is not a method or dataset in use. {suggest(name, grouped)}'
            )
        grouped[name][key] = value
    return grouped


def checked(name: str, function: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The given values, each converted to its parameter's type."""
    parameters = parameters_of(function)
    for key in given:
        if key not in parameters:
            raise BadInput(f'{name} has no parameter "{key}". {suggest(key, parameters)} See harness list.')
    for key, parameter in parameters.items():
        if parameter.default is REQUIRED and key not in given:
            raise BadInput(f"{name} needs a value for {key}. Add --set {name}.{key}=...")
    return {key: _converted(f"{name}.{key}", parameters[key], given[key]) for key in sorted(given)}


def restored(function: Callable[..., Any], saved: Mapping[str, Any]) -> dict[str, Any]:
    """Values that went through JSON, which has no paths or tuples, as their parameters' types again."""
    parameters, values = parameters_of(function), dict(saved)
    for key, value in saved.items():
        if key in parameters and isinstance(value, str | list):
            with suppress(BadInput):  # a value from a grid need not have the type of the default
                values[key] = _converted(key, parameters[key], value)
    return values


def _converted(label: str, parameter: inspect.Parameter, value: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter, ValidationError  # slow to import, and seldom needed

    kind = parameter.annotation
    if kind is REQUIRED or isinstance(kind, str):
        kind = Any if parameter.default in (REQUIRED, None) else type(parameter.default)
    readings = [value]
    if isinstance(value, str):
        with suppress(ValueError):
            reading = None if value.lower() == "none" else json.loads(value)
            if kind is Any or not isinstance(reading, bool):  # pydantic would take True for the number 1
                readings.insert(0, reading)
    adapter = TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))  # type: ignore[valid-type]
    for reading in readings:
        try:
            return adapter.validate_python((reading,))[0]
        except ValidationError as error:
            reason = error.errors()[0]["msg"]
    raise BadInput(f'--set {label}: "{value}" will not do. {reason}.')
