"""A value held to its declaration, such as `Annotated[int, Field(ge=1, le=100)]`."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np

from .errors import BadInput

MOST_DEPTH = 32  # of lists and tables within each other
MOST_BITS = 1000  # of an integer: a longer one is not even a float
SHOWN = 60  # characters of a value in a message
OUT_OF_LIMITS = ("greater_than", "less_than", "finite_number", "int_parsing_size")  # pydantic's errors


@dataclass(frozen=True)
class Limits:
    """What a declaration allows, under the names that pydantic's `Field` uses."""

    ge: float | None = None
    gt: float | None = None
    le: float | None = None
    lt: float | None = None
    pattern: str | None = None
    choices: tuple[Any, ...] | None = None  # of a Literal

    def __str__(self) -> str:
        if self.ge is not None and self.le is not None:
            return f"from {_figure(self.ge)} to {_figure(self.le)}"
        named = {
            "at least": self.ge,
            "above": self.gt,
            "at most": self.le,
            "below": self.lt,
            "matching": self.pattern,
        }
        bounds = " and ".join(f"{word} {_figure(one)}" for word, one in named.items() if one is not None)
        return " or ".join(filter(None, [bounds, *map(str, self.choices or ())]))


def limits_of(kind: Any) -> Limits:
    parts = list(_parts(kind))
    choices = tuple(one for part in parts if get_origin(part) is Literal for one in get_args(part))
    found = {field.name: _declared(parts, field.name) for field in fields(Limits)}
    return replace(Limits(**found), choices=choices or None)


def has_limits(kind: Any) -> bool:
    """Whether it says more than a type, at any depth."""
    return get_origin(kind) in (Annotated, Literal) or any(map(has_limits, get_args(kind)))


def converted(label: str, kind: Any, value: Any) -> Any:
    """`value` as a `kind`. Text is read as JSON first, as it may be from the command line."""
    return _first_valid(label, kind, value, readings(label, value))


def validated(label: str, kind: Any, value: Any) -> Any:
    """`value` as a `kind`, where it is known not to be from the command line."""
    _refuse_outsize(label, value)
    return _first_valid(label, kind, value, [value])


def readings(label: str, value: Any) -> list[Any]:
    """What a value may mean, the likeliest first. Refuses one that would break whatever prints or stores it."""
    found = [value]
    if isinstance(value, str):
        try:
            with suppress(json.JSONDecodeError):
                found.insert(0, None if value.lower() == "none" else json.loads(value))
        except (ValueError, RecursionError):
            raise _outsize(label) from None
    _refuse_outsize(label, found[0])
    return found


def shown(value: Any) -> str:
    """In quotes, short and on one line."""
    text = " ".join(str(value).split())
    return f'"{text}"' if len(text) <= SHOWN else f'"{text[:SHOWN]}..."'


def _first_valid(label: str, kind: Any, value: Any, candidates: list[Any]) -> Any:
    from pydantic import ConfigDict, TypeAdapter, ValidationError  # slow to import, and seldom needed

    adapter = TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))
    for candidate in candidates:
        try:
            (result,) = adapter.validate_python((candidate,))
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"].startswith(OUT_OF_LIMITS) and (limits := str(limits_of(kind))):
                reason = f"It must be {limits}"
                break
            reason = first["msg"]
        else:
            if not _mixes_truth_and_number(candidate, result):
                return result
            reason = "True and false are not numbers, and a number is neither true nor false"
    description = _declared(list(_parts(kind)), "description") or ""
    raise BadInput(f"{label}: {shown(value)} will not do. {reason}. {description}".strip())


def _mixes_truth_and_number(given: Any, result: Any) -> bool:
    """pydantic takes True for 1, and 1 for True."""
    if isinstance(given, list | tuple) and isinstance(result, list | tuple):
        return any(map(_mixes_truth_and_number, given, result))
    if isinstance(given, bool | np.bool_):
        return isinstance(result, int | float) and not isinstance(result, bool)
    return isinstance(result, bool) and not isinstance(given, str)


def _refuse_outsize(label: str, value: Any, depth: int = 0) -> None:
    if depth > MOST_DEPTH or (isinstance(value, int) and value.bit_length() > MOST_BITS):
        raise _outsize(label)
    if isinstance(value, list | tuple | Mapping):
        for part in value.values() if isinstance(value, Mapping) else value:
            _refuse_outsize(label, part, depth + 1)


def _outsize(label: str) -> BadInput:
    return BadInput(f"{label}: the value has hundreds of digits, or is nested over {MOST_DEPTH} deep.")


def _parts(kind: Any) -> Iterator[Any]:
    """The types and constraints that apply to the value itself, and not to its items."""
    yield kind
    within = get_args(kind) if get_origin(kind) in (Annotated, Union, UnionType) else ()
    if not isinstance(kind, type):
        within += tuple(getattr(kind, "metadata", ()))  # where a Field keeps its constraints
    for part in within:
        yield from _parts(part)


def _declared(parts: list[Any], name: str) -> Any:
    """The outermost declaration wins."""
    constraints = [part for part in parts if not isinstance(part, type) and get_origin(part) is None]
    values = [getattr(part, name, None) for part in reversed(constraints)]
    return next((value for value in values if value is not None), None)


def _figure(limit: Any) -> str:
    return f"{limit:,}".removesuffix(".0") if isinstance(limit, int | float) else str(limit)
