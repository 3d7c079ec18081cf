"""A plugin's parameters, read from the signature of its `build` or `load`, and `--set` checked against them."""

import inspect
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..core.declarations import converted, has_limits, readings, shown, validated
from ..core.errors import BadInput, suggest

Settings = str | Iterable[str] | Mapping[str, Any] | None
"""`["NAME.KEY=VALUE", ...]` as on the command line, or `{"NAME.KEY": value}`."""

FORMS = {
    "--set": "NAME.KEY=VALUE",
    "--sweep": "NAME.KEY=A,B,C",
    "--scores": "NAME=FILE",
    "--limit": "NAME=LIMIT",
}
REQUIRED = inspect.Parameter.empty


def parameters_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """All but the first, which is the seed."""
    try:
        signature = inspect.signature(function, eval_str=True)
    except NameError:  # an annotation imported only for type checkers, which must not hide the others' limits
        signature = inspect.signature(function)
    named = list(signature.parameters.values())[1:]
    return {
        one.name: _evaluated(one, function)
        for one in named
        if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    }


def flat_settings(settings: Settings, option: str = "--set") -> dict[str, Any]:
    if isinstance(settings, Mapping):
        pairs = list(settings.items())
    else:
        pairs = [
            _split(item, option) for item in ([settings] if isinstance(settings, str) else settings or ())
        ]
    flat: dict[str, Any] = {}
    for key, value in pairs:
        readings(f"{option} {key}", value)  # here too, as a study file's settings never reach `checked`
        if key in flat and flat[key] != value:
            raise BadInput(
                f"{option} {key} is given twice, as {shown(flat[key])} and {shown(value)}. Keep one."
            )
        flat[key] = value
    return flat


def settings_by_name(
    settings: Settings, names: Iterable[str], option: str = "--set"
) -> dict[str, dict[str, Any]]:
    grouped: dict[str, dict[str, Any]] = {name: {} for name in names}
    for path, value in flat_settings(settings).items():
        name, dot, key = path.rpartition(".")
        if not dot:
            raise BadInput(
                f'{option} "{path}" does not say whose parameter it is. Write {option} NAME.{path}=VALUE.'
            )
        if name not in grouped:
            raise BadInput(
                f'{option} {path}: "{name}" is not a method or dataset in use. {suggest(name, grouped)}'
            )
        grouped[name][key] = value
    return grouped


def checked(name: str, function: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The given values, each converted to its parameter's type and within its limits."""
    parameters = parameters_of(function)
    for key in given:
        if key not in parameters:
            raise BadInput(f'{name} has no parameter "{key}". {suggest(key, parameters)} See harness list.')
    for key, parameter in parameters.items():
        if parameter.default is REQUIRED and key not in given:
            raise BadInput(f"{name} needs a value for {key}. Add --set {name}.{key}=...")
    return {
        key: converted(f"--set {name}.{key}", _kind(parameters[key]), given[key]) for key in sorted(given)
    }


def written_defaults(function: Callable[..., Any]) -> dict[str, Any]:
    """Those that `--set` would give back as they are, in JSON's types. Any other is part of the plugin's code."""
    written = {}
    for name, one in parameters_of(function).items():
        with suppress(TypeError, ValueError):
            value = json.loads(json.dumps(one.default, allow_nan=False))
            read = converted(name, _kind(one), "none" if value is None else value)
            if read == one.default and not names_file(function, name, value, str):
                written[name] = value
    return written


def names_file(function: Callable[..., Any], key: str, value: Any, find: Callable[[str], str]) -> bool:
    """Whether the parameter takes a path, or the value looks like one and `find` gives a file that is there."""
    if key not in (parameters := parameters_of(function)) or not isinstance(value, str | Path):
        return False
    with suppress(BadInput):
        if isinstance(converted(key, _kind(parameters[key]), value), Path):
            return True
    return bool(re.search(r"/|\.[A-Za-z]", str(value))) and os.path.exists(find(str(value)))  # noqa: PTH110


def check_grid(name: str, function: Callable[..., Any], grid: Mapping[str, Iterable[Any]]) -> None:
    """Refuses a key that is no parameter, and a value outside its parameter's limits."""
    parameters = parameters_of(function)
    for key, values in grid.items():
        if key not in parameters:
            raise BadInput(f'The grid of {name} names "{key}", which its build function does not take.')
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise BadInput(f"The grid of {name} must give a list of values for {key}.")
        for value in values:
            _check_limits(f"The grid of {name}, at {key}", parameters[key], value)


def restored(function: Callable[..., Any], saved: Mapping[str, Any]) -> dict[str, Any]:
    """A saved model's values, within their limits. JSON has no paths or tuples, so those are made again."""
    parameters, values = parameters_of(function), dict(saved)
    for key in sorted(saved.keys() & parameters.keys()):
        label, parameter = f"The saved model's {key}", parameters[key]
        _check_limits(label, parameter, saved[key])
        if isinstance(saved[key], str | list):
            with suppress(BadInput):
                values[key] = validated(label, _kind(parameter), saved[key])
    return values


def _split(item: str, option: str) -> tuple[str, str]:
    key, equals, value = item.rpartition("=") if item.startswith("=") else item.partition("=")
    if not equals:
        raise BadInput(f"{option} {shown(item)} has no value. Write {option} {FORMS[option]}.")
    return key.strip(), value.strip()


def _evaluated(parameter: inspect.Parameter, function: Callable[..., Any]) -> inspect.Parameter:
    if isinstance(parameter.annotation, str):
        source = inspect.unwrap(function.func if isinstance(function, partial) else function)
        names = getattr(source.__init__ if isinstance(source, type) else source, "__globals__", {})  # type: ignore[misc]
        with suppress(NameError):
            return parameter.replace(annotation=eval(parameter.annotation, names))
    return parameter


def _kind(parameter: inspect.Parameter) -> Any:
    if parameter.annotation is not REQUIRED and not isinstance(parameter.annotation, str):
        return parameter.annotation
    return Any if parameter.default is REQUIRED or parameter.default is None else type(parameter.default)


def _check_limits(label: str, parameter: inspect.Parameter, value: Any) -> None:
    """A bare type is not enforced, as a value from a grid need not have the type of the default."""
    if has_limits(parameter.annotation) and value is not parameter.default:
        validated(label, parameter.annotation, value)
