"""The one error that users see without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class BadInput(ValueError):
    """Something the user can fix. The message says what is wrong, where, and what to do."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or else lists the choices."""
    by_case = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(word.casefold(), by_case, n=1):
        return f'Did you mean "{by_case[near[0]]}"?'
    names = list(by_case.values())
    if not names:
        return "There are none."
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"
