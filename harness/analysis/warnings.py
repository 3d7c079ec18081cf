"""A run's warnings, kept for its summary.

`log.warning("%s has %d ids twice", file, count)` may quote the data, but only in its arguments. So for real patients
its wording is published with blanks in their place. Where too little would be left, the call gives the words to
publish itself, as `extra={"wording": "some ids occur twice"}`.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from ..results.summary import RunWarning

PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-+ #0]*\d*(?:\.\d+)?[a-zA-Z%]")
UNWORDED = "… (its words may quote the data)"

log = logging.getLogger("harness")


class _Recorder(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.warnings: list[RunWarning] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.warnings.append(RunWarning(text=record.getMessage(), wording=_wording(record)))
        # Python prints a warning that nobody handles, and to record one is not to show it.
        handlers = [*log.handlers, *logging.root.handlers]
        if logging.lastResort and handlers[0] is self and all(isinstance(one, _Recorder) for one in handlers):
            logging.lastResort.handle(record)


@contextmanager
def recorded_warnings() -> Iterator[list[RunWarning]]:
    """The list grows with each warning that the package logs."""
    log.addHandler(recorder := _Recorder())
    try:
        yield recorder.warnings
    finally:
        log.removeHandler(recorder)


def _wording(record: logging.LogRecord) -> str:
    """With no arguments, there is no telling whether the text was put together beforehand."""
    blanked = PLACEHOLDER.sub(lambda match: "%" if match[0] == "%%" else "…", str(record.msg))
    has_words = record.args and re.search(r"\w", blanked)
    return getattr(record, "wording", blanked if has_words else UNWORDED)
