"""What a plot shows, in the data's own units, and the looks that it may have. Lengths are in points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

Point = tuple[float, float]

INK, QUIET = "#1c2530", "#5a6572"
COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    INK,
    "#888888",
)  # Okabe and Ito's


@dataclass(frozen=True)
class Look:
    colour: str
    width: float = 2
    dashes: tuple[float, ...] = ()
    marker: str = "o"
    size: float = 8  # of a marker
    hollow: bool = False


PICKED = Look("#b5488a", 4)
GUIDE = Look(QUIET, 1.3, (0.5, 4))


def decimal(value: float) -> str:
    return f"{value:g}".replace("-", "\N{MINUS SIGN}")


def shortened(name: str, longest: int = 24) -> str:
    """Cut in the middle, as long names tend to differ at their ends."""
    return name if len(name) <= longest else f"{name[: longest // 2]}…{name[1 - longest // 2 :]}"


@dataclass(frozen=True)
class Axis:
    label: str
    span: Sequence[float]  # it runs from a round number below these to one above
    form: Callable[[float], str] = decimal
    log: bool = False
    floor: float | None = None  # where it starts instead


@dataclass(frozen=True)
class Series:
    points: Sequence[Point]
    look: Look
    hint: str = ""  # shown under the pointer
    dots: Sequence[int] = ()  # which points have a marker
    label: str = ""  # written beside its first point
    tag: str = ""  # by which the page picks it out


@dataclass(frozen=True)
class Chart:
    title: str
    subtitle: str
    x: Axis
    y: Axis | list[str]  # or the names of rows, which lie at 0, 1, ... from the top
    series: Sequence[Series]  # the last is on top
    legend: Sequence[tuple[str, Look]] = ()
    height: float = 290  # between the axes' ends
    width: float = 460  # narrow enough that its text can still be read on a phone
    rule: tuple[float, Look, str] | None = None  # an upright line, and the words above it
    remarks: Sequence[tuple[str, str]] = ()  # to the right of each row, with their colours
    pickable: bool = False  # its legend keeps a place, to name the tagged series that the page picks out


def subtitle(dataset: str, simulated: bool, *facts: str) -> str:
    return " · ".join([shortened(dataset), *["simulated data"] * simulated, *facts])


def estimate(row: float, value: float, ci: Sequence[float] | None, look: Look, hint: str = "") -> Series:
    """A dot on a bar."""
    return Series([(x, row) for x in (value, *(ci or ()))], look, hint, dots=[0])


def within_row(place: int, count: int) -> float:
    """How far from its row's middle to set one of several estimates."""
    return (place - (count - 1) / 2) / (count + 1.8)


def nth_look(place: int) -> Look:
    """The first 64 differ in colour or in marker."""
    turn, colour = divmod(place, len(COLOURS))
    return Look(COLOURS[colour], 1.5, marker="osD^v<>P"[(colour + turn) % 8], size=7)
