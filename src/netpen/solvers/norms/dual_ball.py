"""Euclidean projection on the ball of an Lq norm, for q from 1 up."""

import math
from typing import NamedTuple

from netpen.compiled import subroutine
from netpen.typing import Floats

_ROOT_STEPS = 200


class Projection(NamedTuple):
    """Room to project one term."""

    point: Floats
    nearest: Floats


@subroutine
def project(point: Floats, out: Floats, size: int, radius: float, order: float) -> bool:
    """out[:size] = the nearest point of the ball to point[:size]. True if that lies outside.

    The entries of `point` are magnitudes: none is negative.
    """
    total, squares = 0.0, 0.0
    for k in range(size):
        out[k] = point[k]
        total += point[k]
        squares += point[k] * point[k]
    if total <= radius or (order >= 2.0 and squares <= radius * radius):
        return False
    if order == 2.0:
        shrink = radius / math.sqrt(squares)
        for k in range(size):
            out[k] *= shrink
        return True
    if order == 1.0:
        _project_l1(point, out, size, radius, total)
        return True
    if size == 2:
        larger = 0 if point[0] >= point[1] else 1
        high, low = _project_pair(point[larger] / radius, point[1 - larger] / radius, order)
        if high < 0.0:
            return False
        out[larger], out[1 - larger] = high * radius, low * radius
        return True
    return _project_group(point, out, size, radius, order)


@subroutine
def _project_l1(point: Floats, out: Floats, size: int, radius: float, total: float) -> None:
    """Michelot's iteration: lower all entries by a level, found among those that stay above it."""
    above, level = size, (total - radius) / size
    while True:
        count, total = 0, 0.0
        for k in range(size):
            if point[k] > level:
                count += 1
                total += point[k]
        if count >= above or count == 0:
            break
        above, level = count, (total - radius) / count
    for k in range(size):
        out[k] = point[k] - level if point[k] > level else 0.0


@subroutine
def _project_pair(high: float, low: float, order: float) -> tuple[float, float]:
    """Project (high, low) on the unit ball; (-1, -1) if it lies inside.

    The projection points along (1, along) and its normal along (1, normal), where
    normal = along ** (order - 1). The unknown is the larger of the two, in which the
    equation has a finite slope at 0.
    """
    if low <= 0.0:
        return 1.0, 0.0
    ratio = low / high
    if high < 1.0 and high**order * (1.0 + ratio**order) <= 1.0:
        return -1.0, -1.0
    flat = order > 2.0
    power = order - 1.0 if flat else 1.0 / (order - 1.0)
    left, right = 0.0, 1.0
    root = ratio if flat else ratio ** (order - 1.0)
    first, along = 1.0, 0.0
    for _ in range(_ROOT_STEPS):
        other = root**power
        other_slope = power * other / root if root > 0.0 else 0.0
        along, along_slope = (root, 1.0) if flat else (other, other_slope)
        normal, normal_slope = (other, other_slope) if flat else (root, 1.0)
        first = (1.0 + along * normal) ** (-1.0 / order)
        first_slope = -first * normal * along_slope / (1.0 + along * normal)
        excess = first * along + normal * (high - first) - low
        slope = first_slope * (along - normal) + first * along_slope + normal_slope * (high - first)
        if excess > 0.0:
            right = root
        else:
            left = root
        step = excess / slope if slope > 0.0 else math.inf
        if abs(step) * (1.0 + along_slope) < 1e-8:
            # Newton's error is now the square of the step: finish along the tangent.
            return first - step * first_slope, abs(
                first * along - step * (first * along_slope + along * first_slope)
            )
        if right - left < 1e-16:
            break
        root = root - step if left < root - step < right else 0.5 * (left + right)
    return first, first * along


@subroutine
def _project_group(point: Floats, out: Floats, size: int, radius: float, order: float) -> bool:
    """Find the multiplier m at which the solutions of u + m u^(q-1) = point have norm 1."""
    total, largest = 0.0, 0.0
    for k in range(size):
        total += (point[k] / radius) ** order
        largest = point[k] / radius if point[k] / radius > largest else largest
    if total <= 1.0:
        return False
    flat = order > 2.0
    power = order - 1.0 if flat else 1.0 / (order - 1.0)
    left, right = 0.0, largest * size ** (1.0 - 1.0 / order)
    multiplier = 0.5 * right
    for _ in range(_ROOT_STEPS):
        linear, curved = (1.0, multiplier) if flat else (multiplier, 1.0)
        total, slope = 0.0, 0.0
        for k in range(size):
            root, other = _power_root(linear, curved, power, point[k] / radius)
            entry, normal = (root, other) if flat else (other, root)
            out[k] = entry * radius
            if entry > 0.0:
                total += entry * normal
                slope += entry * normal * normal / (entry + multiplier * (order - 1.0) * normal)
        if total > 1.0:
            left = multiplier
        else:
            right = multiplier
        if abs(total - 1.0) < 1e-14 * order or right - left < 1e-16 * right:
            break
        # Newton on 1 / norm ** (q - 1), which is nearly linear in the multiplier.
        multiplier += total * (total ** (1.0 - 1.0 / order) - 1.0) / ((order - 1.0) * slope)
        if not left < multiplier < right:
            multiplier = 0.5 * (left + right)
    return True


@subroutine
def _power_root(linear: float, curved: float, power: float, target: float) -> tuple[float, float]:
    """x and x ** power, where linear x + curved x ** power = target. Newton from above."""
    if target <= 0.0:
        return 0.0, 0.0
    root = (target / curved) ** (1.0 / power)
    if target / linear < root:
        root = target / linear
    other = root**power
    for _ in range(_ROOT_STEPS):
        step = (linear * root + curved * other - target) / (linear + curved * power * other / root)
        if not step > 1e-15 * root:
            break
        root -= step
        other = root**power
    return root, other
