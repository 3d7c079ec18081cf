"""Changes to every part of a record, however deep it lies."""

from collections.abc import Container
from dataclasses import replace
from typing import Any, TypeVar

from ...core.cohort import Question
from ...results.cohort import Counted
from ...results.record import Record
from ...results.summary import (
    HIDDEN,
)

Value = TypeVar("Value")

DECIMALS = 3
AS_GIVEN = ("parameters", "study", "prevalence")  # by the user, and so not rounded


def withholding(value: Value) -> Value:
    """Without what was marked when it was counted, however deep it lies."""

    def walk(item: Any) -> Any:
        if isinstance(item, list):
            return [walk(one) for one in item if not (isinstance(one, Counted) and one.unlisted)]
        if isinstance(item, dict):
            return {key: walk(one) for key, one in item.items()}
        if not isinstance(item, Counted):
            return item
        gone = {field: HIDDEN if isinstance(getattr(item, field), str) else None for field in item.withhold}
        return item.but(**walk(vars(item)) | gone)

    return walk(value)


def without(keys: Container[Any], table: dict[str, Value]) -> dict[str, Value]:
    return {key: value for key, value in table.items() if key not in keys}


def rounded(value: Value) -> Value:
    return mapped(value, float, lambda number: round(number, DECIMALS) + 0.0, AS_GIVEN)


def mapped(value: Any, kind: type, change: Any, kept: Container[str] = ()) -> Any:
    """A record with every value of this kind changed, however deep it lies, but for the fields that are `kept`."""
    if isinstance(value, Record | Question):
        fields = mapped(without(kept, vars(value)), kind, change, kept)
        return value.but(**fields) if isinstance(value, Record) else replace(value, **fields)
    if isinstance(value, dict):
        return {key: mapped(item, kind, change, kept) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(mapped(item, kind, change, kept) for item in value)
    return change(value) if isinstance(value, kind) else value
