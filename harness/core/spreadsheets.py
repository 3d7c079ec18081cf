"""Text that a spreadsheet would run as a formula."""

import re
from typing import Any

FORMULA = re.compile(r"(?!-\d+$)\s*'*[-=+@]")  # apostrophes too, so that one can always be taken off again


def spreadsheet_text(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running a cell. A negative whole number is harmless."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value
