"""Lists in a sentence."""

from collections.abc import Sequence


def joined(items: Sequence[str], word: str = "and") -> str:
    """As "a, b and c"."""
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def first_few(items: Sequence[str]) -> str:
    """As "a, b, c and 4 more"."""
    return ", ".join(items[:3]) + f" and {len(items) - 3:,} more" * (len(items) > 3)
