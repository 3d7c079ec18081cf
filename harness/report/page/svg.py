"""A plot as an SVG tree: scales, axes, a legend and marks. Its looks are in plots.css, and text stays text."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self
from xml.etree.ElementTree import Element, SubElement, tostring

from ..markup import printable

Point = tuple[float, float]

WIDTH = 460  # narrow enough that its text can still be read on a phone
RIGHT = WIDTH - 18
LONGEST_NAME = 24


@dataclass(frozen=True)
class Scale:
    """From values to pixels."""

    low: float
    high: float
    start: float
    end: float
    ticks: dict[float, str]

    @classmethod
    def over(cls, values: Iterable[float], start: float, end: float, form: Callable[[float], str]) -> Self:
        """From a round number to a round number, with at most six steps between."""
        values = list(values)
        low, high = min(values, default=0), max(values, default=1)
        if high - low < 1e-9:
            low, high = low - 0.05, high + 0.05
        unit = 10.0 ** math.floor(math.log10((high - low) / 6))
        for step in (unit, 2 * unit, 5 * unit, 10 * unit, 20 * unit):
            first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
            if last - first <= 6:
                break
        ticks = {index * step: form(index * step) for index in range(first, last + 1)}
        return cls(first * step, last * step, start, end, ticks)

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)


def decimal(value: float) -> str:
    return f"{value:g}".replace("-", "\N{MINUS SIGN}")


def percent(value: float) -> str:
    return f"{100 * value:g}%"


def shortened(name: str) -> str:
    """Cut in the middle, as long names tend to differ at their ends."""
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def width_of(text: str) -> float:
    """About how wide a label is set."""
    return sum(3.8 if letter in "fijlrt-. " else 10.5 if letter in "mwMW@%" else 7.2 for letter in text)


class Plot:
    """Drawn from the top down: `height` is how far it has got."""

    def __init__(self, title: str, subtitle: str) -> None:
        self.root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "class": "plot", "role": "img"})
        self.root.set("aria-label", printable(f"{title}. {subtitle}"))
        self.text((0, 16), title, "title")
        self.text((0, 35), subtitle, "subtitle")
        self.height = 52.0

    def mark(self, tag: str, style: str, hint: str = "", **attributes: float | str) -> Element:
        """`hint` is shown under the pointer."""
        texts = {
            name: value if isinstance(value, str) else f"{value:.1f}" for name, value in attributes.items()
        }
        element = SubElement(self.root, tag, {"class": style, **texts})
        if hint:
            SubElement(element, "title").text = printable(hint)
        return element

    def text(self, at: Point, text: str, style: str = "", hint: str = "") -> Element:
        element = self.mark("text", style, hint, x=at[0], y=at[1])
        element.text = printable(text)
        return element

    def line(self, points: Iterable[Point], style: str, hint: str = "") -> None:
        self.mark("polyline", style, hint, points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points))

    def dot(self, at: Point, style: str, hint: str = "", radius: float = 4) -> None:
        self.mark("circle", f"dot {style}", hint, cx=at[0], cy=at[1], r=radius)

    def legend(self, entries: Sequence[tuple[str, str]]) -> None:
        """Each entry is a name and the style of its line."""
        x, y = 0.0, self.height + 6
        for name, style in entries:
            width = 28 + width_of(shortened(name))
            if x + width > WIDTH:
                x, y = 0, y + 18
            self.line([(x + 1, y), (x + 23, y)], style)
            self.text((x + 28, y + 4), shortened(name))
            x += width + 16
        self.height = y + 22

    def x_axis(self, scale: Scale, top: float, bottom: float, label: str) -> None:
        for value, text in scale.ticks.items():
            self.line([(scale(value), top), (scale(value), bottom)], "grid")
            self.text((scale(value), bottom + 17), text, "tick middle")
        self.line([(scale.start, bottom), (scale.end, bottom)], "axis")
        self.text(((scale.start + scale.end) / 2, bottom + 37), label, "middle")
        self.height = bottom + 44

    def axes(self, x: Scale, y: Scale, x_label: str, y_label: str) -> None:
        for value, text in y.ticks.items():
            self.line([(x.start, y(value)), (x.end, y(value))], "grid" if value else "axis")
            self.text((x.start - 7, y(value) + 4), text, "tick end")
        self.text((-(y.start + y.end) / 2, 11), y_label, "middle").set("transform", "rotate(-90)")
        self.x_axis(x, y.end, y.start, x_label)

    def inline(self) -> str:
        self.root.set("viewBox", f"0 0 {WIDTH} {self.height:.0f}")
        return tostring(self.root, "unicode")

    def file(self, css: str) -> str:
        """With its own styles, margin and background."""
        root, margin = copy(self.root), 16
        width, height = f"{WIDTH + 2 * margin}", f"{self.height + 2 * margin:.0f}"
        box = {"viewBox": f"-{margin} -{margin} {width} {height}", "width": width, "height": height}
        root.attrib = self.root.attrib | box
        style = Element("style")
        style.text = css
        root[:0] = [
            style,
            Element("rect", x=f"-{margin}", y=f"-{margin}", width=width, height=height, fill="#fff"),
        ]
        return tostring(root, "unicode") + "\n"
