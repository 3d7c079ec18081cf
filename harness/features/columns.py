"""What a column of a matrix means, so that a weight or a threshold can be given in ordinary units."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    """It holds (x - centre) / scale, where x is the `measure` of `of`, kept between `low` and `high`."""

    of: str  # a code, a group of codes, "age" or "sex"
    measure: str  # "years", "last value"
    centre: float = 0.0
    scale: float = 1.0
    missing: float | None = None  # what an unknown x counts as
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        return f"{self.of} ({self.measure})"
