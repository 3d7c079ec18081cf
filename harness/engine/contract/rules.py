"""What a rule can come to."""

from dataclasses import dataclass
from typing import Literal


class Broken(Exception):
    """The plugin breaks this rule."""


class Skipped(Exception):
    """The rule does not apply to this plugin."""


@dataclass(frozen=True)
class Finding:
    rule: str
    status: Literal["ok", "failed", "skipped"]
    detail: str = ""


def rules_of(kind: type) -> dict[str, str]:
    """Each rule's name and what it asks for."""
    public = {name: value for name, value in vars(kind).items() if not name.startswith("_")}
    return {name: value.__doc__ or name for name, value in public.items() if callable(value)}


def try_rule(rules: object, name: str) -> Finding:
    asks = rules_of(type(rules))[name]
    try:
        getattr(rules, name)()
    except Skipped as reason:
        return Finding(asks, "skipped", str(reason))
    except Broken as reason:
        return Finding(asks, "failed", str(reason))
    return Finding(asks, "ok")
