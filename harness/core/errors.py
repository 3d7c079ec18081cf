"""The errors that users see without a traceback."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class BadInput(ValueError):
    """Something the user can fix. The message says what is wrong, where, and what to do."""


class MethodFailed(RuntimeError):
    """A method raised, crashed or returned scores that cannot be used."""


def one_line(error: BaseException) -> str:
    """The kind of error and its message. Of a long one both ends, since a library often gives the cause last."""
    text = " ".join(re.sub(r"\x1b\[[0-9;]*m", "", str(error)).split())
    if isinstance(error, BadInput | MethodFailed):
        return text
    text = text if len(text) <= 500 else f"{text[:250]} ... {text[-250:]}"
    return f"{type(error).__name__}: {text}".removesuffix(": ")


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or else lists the choices."""
    by_case = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(word.casefold(), by_case, n=1):
        return f'Did you mean "{by_case[near[0]]}"?'
    names = list(by_case.values())
    if not names:
        return "There are none."
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"
