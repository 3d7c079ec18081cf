"""Solvers of the SVM's dual problem.

A patient's `bound` is her cost, positive for a case and negative for a control. Her weight lies between zero
and that bound, so a bound of zero leaves her out.
"""

import numpy as np
from numpy.typing import NDArray

from ..compilation import cached_njit

Floats = NDArray[np.float32]

BARRED = np.float32(1e9)  # added to a slope, keeps a weight at its limit from being chosen
FLAT = np.float32(1e-7)  # the least curvature, for two patients who are alike
BLOCK = 256


@cached_njit(fastmath=True, error_model="numpy")
def smo(kernel: Floats, bounds: NDArray[np.float64], tolerance: float) -> tuple[NDArray[np.float64], float]:
    """Weights and intercept by sequential minimal optimisation, on a kernel whose diagonal is one.

    The pair is chosen as in LIBSVM (Fan, Chen and Lin, JMLR 2005), by loops that the compiler can vectorise.
    """
    n = len(bounds)
    weights, slope, keys = np.zeros(n), np.empty(n, np.float32), np.empty(n, np.float32)
    no_rise, no_fall = np.empty(n, np.float32), np.empty(n, np.float32)
    for t in range(n):
        slope[t] = 1 if bounds[t] > 0 else -1
        _bar(t, weights, bounds, no_rise, no_fall)
    i, j, step, top, gap = 0, 0, 0.0, np.float32(0), np.float32(0)
    for _ in range(1000 * n):
        moved = np.float32(step)
        for t in range(n):
            slope[t] -= moved * (kernel[i, t] - kernel[j, t])
            keys[t] = slope[t] - no_rise[t]
        i = _argmax(keys)
        top, widest = slope[i], np.int32(0)
        for t in range(n):
            gain = max(top - slope[t] - no_fall[t], np.float32(0))
            widest = max(widest, np.float32(gain).view(np.int32))
            keys[t] = gain * gain / max(np.float32(1) - kernel[i, t], FLAT)
        gap = np.int32(widest).view(np.float32)
        if gap < tolerance:
            break
        j = _argmax(keys)
        ceiling, floor = max(bounds[i], 0.0), min(bounds[j], 0.0)
        step = (top - slope[j]) / (2 * max(1 - kernel[i, j], FLAT))
        step = min(step, ceiling - weights[i], weights[j] - floor)
        weights[i], weights[j] = weights[i] + step, weights[j] - step
        _bar(i, weights, bounds, no_rise, no_fall)
        _bar(j, weights, bounds, no_rise, no_fall)
    bottom = BARRED
    for t in range(n):
        bottom = min(bottom, slope[t] + no_fall[t])
    return weights, float(top + bottom) / 2


@cached_njit(inline="always")
def _bar(
    t: int, weights: NDArray[np.float64], bounds: NDArray[np.float64], no_rise: Floats, no_fall: Floats
) -> None:
    slack = 1e-12 * abs(bounds[t])
    no_rise[t] = BARRED * (weights[t] >= max(bounds[t], 0.0) - slack)
    no_fall[t] = BARRED * (weights[t] <= min(bounds[t], 0.0) + slack)


@cached_njit()
def _argmax(keys: Floats) -> int:
    """Finds the best block first. Floats are compared as integers of the same order, which vectorises."""
    best, where = np.int32(-(2**31)), 0
    for start in range(0, len(keys), BLOCK):
        block, largest = keys[start : start + BLOCK], best
        for t in range(len(block)):
            largest = max(largest, _ordinal(block[t]))
        if largest > best:
            best, where = largest, start
    while _ordinal(keys[where]) != best:
        where += 1
    return where


@cached_njit(inline="always")
def _ordinal(x: np.float32) -> np.int32:
    bits = np.float32(x).view(np.int32)
    return np.int32(bits ^ 0x7FFFFFFF) if bits < 0 else bits


@cached_njit(fastmath=True, error_model="numpy")
def linear_pass(
    x: Floats,
    order: NDArray[np.int64],
    bounds: Floats,
    weights: Floats,
    planes: Floats,
    resting: NDArray[np.int8],
) -> None:
    """One pass of dual coordinate descent (Hsieh et al., ICML 2008) for linear SVMs, in place.

    `bounds`, `weights` and `resting` are patients x targets, so that a patient's row is read once for all
    targets. A weight held at its limit by a clear margin rests for a few passes.
    """
    for i in order:
        curvature = np.float32(0)
        for target in range(len(planes)):
            bound = bounds[i, target]
            if resting[i, target] > 0 or bound == 0:
                resting[i, target] = max(resting[i, target] - 1, 0)
                continue
            slope = np.float32(1 if bound > 0 else -1)
            for k in range(x.shape[1]):
                slope -= planes[target, k] * x[i, k]
            if curvature == 0:
                for k in range(x.shape[1]):
                    curvature += x[i, k] * x[i, k]
            weight = np.float32(
                min(max(weights[i, target] + slope / curvature, min(bound, 0)), max(bound, 0))
            )
            change, weights[i, target] = weight - weights[i, target], weight
            if change == 0:
                resting[i, target] = int(min(8 * abs(float(slope)), 8.0))
                continue
            for k in range(x.shape[1]):
                planes[target, k] += change * x[i, k]
