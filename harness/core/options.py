"""Options of commands, held to their declarations."""

from dataclasses import fields
from typing import Annotated, Any

from pydantic import Field

from .declarations import has_limits, validated

Seed = Annotated[int, Field(ge=0, le=2**31 - 1)]  # what every library takes
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=True)]


def check_options(record: Any) -> None:
    """Each field of a frozen dataclass that is a switch or a name, or declares its limits."""
    for field in fields(record):
        if field.type in (bool, str | None) or has_limits(field.type):
            value = validated(f"--{field.name.replace('_', '-')}", field.type, getattr(record, field.name))
            object.__setattr__(record, field.name, value)
