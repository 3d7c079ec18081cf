"""The kernel exp(-gamma |x - y|^2) in float32.

Non-negative factors are mostly zeros, which the products skip. Each row is computed alone, so, unlike with
BLAS, its rounding does not depend on its batch.
"""

from collections.abc import Iterator
from math import factorial, log

import numpy as np
from numpy.typing import NDArray

from ..compilation import cached_njit

Floats = NDArray[np.float32]
Rows = tuple[NDArray[np.int64], NDArray[np.uint32], Floats, Floats]  # indptr, columns, values, offsets
Tile = tuple[Floats, Floats]  # features x centres, offsets

BATCH = 1024  # patients at a time, so that their non-zeros reuse the same memory
TILE = 512  # centres at a time: at rank 200 they stay in the second-level cache
LANES = 32  # a tile is padded to a multiple of this, which the vector loops then cover whole
SERIES = tuple(np.float32(log(2) ** power / factorial(power)) for power in range(7))  # of 2^x near zero


def kernel(x: Floats, centres: Floats, gamma: float) -> Floats:
    """Rows of `x` x rows of `centres`."""
    out = np.empty((len(x), len(centres)), np.float32)
    for part, rows, start, tile in _blocks(x, centres, gamma):
        _store(rows, tile, out[part], start)
    return out


def expand(x: Floats, centres: Floats, gamma: float, weights: Floats) -> NDArray[np.float64]:
    """`kernel(x, centres, gamma) @ weights.T`, without storing the kernel."""
    out, padded = np.zeros((len(x), len(weights))), _padded(weights)
    for part, rows, start, tile in _blocks(x, centres, gamma):
        _accumulate(rows, tile, padded, start, out[part])
    return out


def _blocks(x: Floats, centres: Floats, gamma: float) -> Iterator[tuple[slice, Rows, int, Tile]]:
    """Each batch of `x` with each tile of `centres`, and where they lie."""
    scale = np.float32(gamma / log(2))
    padded = {start: _padded(centres[start : start + TILE].T) for start in range(0, len(centres), TILE)}
    tiles = {start: (tile, -scale * np.square(tile).sum(axis=0)) for start, tile in padded.items()}
    for first in range(0, len(x), BATCH):
        part = slice(first, first + BATCH)
        rows = _compress(np.require(x[part], np.float32, ["C", "W"]), scale)
        for start, tile in tiles.items():
            yield part, rows, start, tile


def _padded(matrix: Floats) -> Floats:
    """A copy with zeros on the right, whose rows start on cache lines."""
    rows, width = len(matrix), -(-matrix.shape[1] // LANES) * LANES
    memory = np.zeros(rows * width + 16, np.float32)
    padded = memory[-memory.ctypes.data % 64 // 4 :][: rows * width].reshape(rows, width)
    padded[:, : matrix.shape[1]] = matrix
    return padded


@cached_njit()
def _compress(x: Floats, scale: np.float32) -> Rows:
    """The non-zeros times 2 scale, each row padded with zeros to a multiple of four, and -scale |x|^2."""
    indptr, offsets = np.zeros(len(x) + 1, np.int64), np.zeros(len(x), np.float32)
    columns, values = np.empty(x.size + 4 * len(x), np.uint32), np.empty(x.size + 4 * len(x), np.float32)
    twice = scale + scale
    for i in range(len(x)):
        end, length = np.uint64(indptr[i]), np.float32(0)
        for k in range(x.shape[1]):
            value = x[i, k]
            columns[end], values[end] = k, twice * value
            end += np.uint64(value != 0)
        for entry in range(end, end + np.uint64(3)):
            columns[entry], values[entry] = 0, 0
        for entry in range(np.uint64(indptr[i]), end):
            length += values[entry] * x[i, columns[entry]]
        indptr[i + 1], offsets[i] = (np.int64(end) + 3) // 4 * 4, -length / 2
    return indptr, columns, values, offsets


@cached_njit(fastmath=True)
def _store(rows: Rows, tile: Tile, out: Floats, start: int) -> None:
    row = np.empty(len(tile[1]), np.float32)
    for i in range(len(out)):
        _row(rows, i, tile, row)
        part = out[i, start : start + len(row)]
        for j in range(len(part)):
            part[j] = row[j]


@cached_njit(fastmath=True)
def _accumulate(rows: Rows, tile: Tile, weights: Floats, start: int, out: NDArray[np.float64]) -> None:
    row = np.empty(len(tile[1]), np.float32)
    for i in range(len(out)):
        _row(rows, i, tile, row)
        for target in range(len(weights)):
            total = np.float32(0)
            for j in range(len(row)):
                total += weights[target, np.uint64(start + j)] * row[j]
            out[i, target] += total


@cached_njit(fastmath=True)
def _row(rows: Rows, i: int, tile: Tile, out: Floats) -> None:
    indptr, columns, values, offsets = rows
    centres, centre_offsets = tile
    offset = offsets[i]
    for j in range(len(out)):
        out[j] = offset + centre_offsets[j]
    for entry in range(indptr[i], indptr[i + 1], 4):
        a, b, c, d = values[entry], values[entry + 1], values[entry + 2], values[entry + 3]
        p, q, r, s = columns[entry], columns[entry + 1], columns[entry + 2], columns[entry + 3]
        for j in range(len(out)):
            out[j] += a * centres[p, j] + b * centres[q, j] + c * centres[r, j] + d * centres[s, j]
    for j in range(len(out)):
        out[j] = _exp2(out[j])


@cached_njit(inline="always")
def _exp2(x: np.float32) -> np.float32:
    """2^x for x <= 0, in arithmetic that the compiler can vectorise; a call to exp would stop it."""
    x = max(x, np.float32(-60))
    whole = np.rint(x)
    f, c = x - whole, SERIES
    power = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return power * (c[0] + f * (c[1] + f * (c[2] + f * (c[3] + f * (c[4] + f * (c[5] + f * c[6]))))))
