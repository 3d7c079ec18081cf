"""Where to name each point of a scatter plot. Lengths are in points from the top left."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .chart import Point

Box = tuple[float, float, float, float]  # left, top, right, bottom

LINE = 13
DISTANCES = (11, 19, 29, 42, 58, 76)
ANGLES = (0, 180, 90, 270, 30, 330, 150, 210, 60, 300, 120, 240)


def placed(
    points: Sequence[Point], widths: Sequence[float], lines: Sequence[Sequence[Point]], frame: Box
) -> Iterator[tuple[Point, Point, str]]:
    """For each label: where a line from its point ends, where its text is anchored, and by which side."""
    taken = [(x - 5, y - 5, x + 5, y + 5) for x, y in points]
    taken += [(x0 - 1, y1 - 1, x1 + 1, y0 + 1) for line in lines for (x0, y0), (x1, y1) in pairwise(line)]
    for point, width in zip(points, widths, strict=True):
        box, (x, y) = _nearest_free(point, width, taken, frame)
        taken.append(box)
        along = round((x - box[0]) / width * 2)
        yield (x, y), (x + 2 * (1 - along), box[3] - 3), ("left", "center", "right")[along]


def _nearest_free(point: Point, width: float, taken: Sequence[Box], frame: Box) -> tuple[Box, Point]:
    """The nearest box for a label that covers least, and where a line from the point would meet it."""
    places = []
    for distance in DISTANCES:
        for angle in map(math.radians, ANGLES):
            across, up = round(math.cos(angle), 6), round(-math.sin(angle), 6)
            x, y = point[0] + distance * across, point[1] + distance * up
            left = x - width / 2 if across == 0 else x - width * (across < 0)
            top = y - LINE / 2 + up * LINE / 2
            box = left, top, left + width, top + LINE
            covered = sum(_overlap(box, other) for other in taken) + 2 * (width * LINE - _overlap(box, frame))
            if covered < 0.01:
                return box, (x, y)
            places.append((covered, box, (x, y)))
    return min(places)[1:]


def _overlap(one: Box, other: Box) -> float:
    wide, high = min(one[2], other[2]) - max(one[0], other[0]), min(one[3], other[3]) - max(one[1], other[1])
    return max(wide, 0) * max(high, 0)
