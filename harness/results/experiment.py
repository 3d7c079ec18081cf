"""What was asked for: the arguments of a run that decide its numbers."""

from typing import Literal

from pydantic import Field, JsonValue

from .record import Record

Protocol = Literal["kfold", "holdout", "temporal", "external"]


class Experiment(Record):
    methods: list[str] = Field(min_length=1)
    dataset: list[str] = Field(min_length=1)
    test_dataset: str | None
    set: dict[str, JsonValue]
    plugin: list[str]
    reference: str
    seed: int
    protocol: Protocol
    folds: int
    repeats: int
    tune: bool
