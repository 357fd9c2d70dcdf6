"""Rotations and rigid transforms. OpenCV does the work, since SciPy costs a node 30 MB and each call 30 us."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np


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
    vector = rotation_vector(rotation).tolist()
    angle = math.hypot(*vector)
    return [part * math.sin(angle / 2) / (angle or 1) for part in vector] + [math.cos(angle / 2)]


def from_quaternion(x: float, y: float, z: float, w: float) -> np.ndarray:
    sine = math.hypot(x, y, z)
    return about_vector(np.array([x, y, z]) * (2 * math.atan2(sine, w) / (sine or 1)))


def from_euler(angles: np.ndarray) -> np.ndarray:
    """Biwi's pitch, yaw and roll: radians about the fixed x, y and z, in that order."""
    return about_axis(2, angles[2]) @ about_axis(1, angles[1]) @ about_axis(0, angles[0])


def about_vector(vector: np.ndarray) -> np.ndarray:
    return cv2.Rodrigues(vector)[0]


def rotation_vector(rotation: np.ndarray) -> np.ndarray:
    return cv2.Rodrigues(rotation)[0][:, 0]


def halfway(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return about_vector(rotation_vector(second @ first.T) / 2) @ first


def rigid(rotation: np.ndarray, translation: np.ndarray) -> np.ndarray:
    transform = np.eye(4)
    transform[:3, :3], transform[:3, 3] = rotation, translation
    return transform


def transformed(points: np.ndarray, transform: np.ndarray | None) -> np.ndarray:
    """Points (..., 3) after a rigid 4x4 matrix, where None is the identity."""
    return points if transform is None else points @ transform[:3, :3].T + transform[:3, 3]


def inverse(transform: np.ndarray | None) -> np.ndarray:
    """Of a rigid 4x4 matrix, where None is the identity."""
    return np.eye(4) if transform is None else rigid(transform[:3, :3].T, -transform[:3, 3] @ transform[:3, :3])


def turned_covariance(
    covariance: np.ndarray | None, axes: np.ndarray, mirrored: Sequence[bool] = ()
) -> np.ndarray | None:
    """Poses' 6x6 covariances in another frame. Where a row is `mirrored`, rotations also change their sense."""
    if covariance is None:
        return None
    both = np.zeros((*axes.shape[:-2], 6, 6))
    both[..., :3, :3] = both[..., 3:, 3:] = axes
    if any(mirrored):
        both[np.array(mirrored), 3:] *= -1
    turned = both @ covariance @ both.swapaxes(-1, -2)
    return (turned + turned.swapaxes(-1, -2)) / 2
