"""Small rotation helpers. Those used for every crop avoid the per-call cost of SciPy."""

from __future__ import annotations

import math

import numpy as np
from scipy.spatial.transform import Rotation


def about_axis(axis: int, angle: float) -> np.ndarray:
    """A right-handed turn about x, y or z (0, 1 or 2)."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    rotation = np.eye(3)
    rotation[first, first] = rotation[second, second] = math.cos(angle)
    rotation[second, first] = math.sin(angle)
    rotation[first, second] = -math.sin(angle)
    return rotation


def looking_at(point: np.ndarray) -> np.ndarray:
    """The smallest turn that takes the z axis to the ray through a point."""
    x, y, z = (point / math.sqrt(point @ point)).tolist()
    k = 1 / (1 + z)
    return np.array([[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]])


def angle_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The geodesic angle, in radians, between rotation matrices (..., 3, 3)."""
    chord = np.sqrt(((first - second) ** 2).sum((-2, -1)) / 8)
    return 2 * np.arcsin(np.minimum(chord, 1))


def quaternion(rotation: np.ndarray) -> list[float]:
    """x, y, z and w, with w not negative, as Python floats: rclpy sends other number types as garbage."""
    xyzw = Rotation.from_matrix(rotation).as_quat()
    return [float(part) for part in (-xyzw if xyzw[3] < 0 else xyzw)]
