"""Steadies a head that keeps still, and lets go of one that moves."""

from __future__ import annotations

import math

import numpy as np

from hough_pose.estimation.measurement import Measurement
from hough_pose.geometry.rotations import about_vector, rotation_vector

_MEMORY = 0.2  # seconds over which the residuals are judged
_STILL_TIME = 1.0  # the filter's time constant when the head is quite still
_DRIFT_OPENS = 0.55, 0.9  # the mean residual, as a share of the residuals' mean length
_SIZE_OPENS = 0.6, 0.9  # their mean length, as a share of the second differences', where pure noise gives 0.41
_BIAS_RATE = 0.15
_POSE_ROWS, _NO_POINTS = 2, np.empty((0, 3))
_POINT_SETS = ("shape", "outline", "lfw_points")


class Smoother:
    """An adaptive exponential filter for the position, the rotation and each point, which needs no noise level.

    It opens when the residuals keep one direction, as Trigg and Leach's does, or when they are far larger than the
    measurements' roughness. The tracker mirrors every other crop, so it also learns how the two kinds differ.
    """

    def __init__(self, first: Measurement) -> None:
        self._restart(first)

    def _restart(self, found: Measurement) -> None:
        self._sets = [name for name in _POINT_SETS if getattr(found, name) is not None]
        self._ends = np.cumsum([0] + [len(getattr(found, name)) for name in self._sets]).tolist()
        self._position, self._rotation, self._points = found.position, found.rotation, self._points_of(found)
        rows = _POSE_ROWS + len(self._points)
        self._drift, self._bias, self._left_over, self._step = np.zeros((4, rows, 3))
        self._lengths, self._seen = np.full((2, rows), 1e-12), 1

    def _points_of(self, found: Measurement) -> np.ndarray:
        return np.concatenate([_NO_POINTS, *(getattr(found, name) for name in self._sets)])

    def _residuals(self, found: Measurement) -> np.ndarray:
        pose = found.position - self._position, rotation_vector(found.rotation @ self._rotation.T)
        return np.concatenate([pose, self._points_of(found) - self._points])

    def __call__(self, found: Measurement, seconds: float, eye: np.ndarray) -> Measurement:
        """`seconds` have passed since the last measurement, and the camera is at `eye`."""
        is_alike = self._sets == [name for name in _POINT_SETS if getattr(found, name) is not None]
        if not is_alike or not 0 < seconds < _MEMORY:
            self._restart(found)
            return found
        self._seen += 1
        residual = self._residuals(found) - found.handedness * self._bias
        step, weight = residual - self._left_over, 1 - math.exp(-seconds / _MEMORY)
        bend, self._step = step - self._step if self._seen > 2 else step, step
        self._bias += found.handedness * _BIAS_RATE / 4 * bend * (self._seen > 2)
        self._drift += weight * (residual - self._drift)
        signals = np.array([residual, bend, self._drift])
        if found.outline is not None and found.covariance is not None:
            signals[:, 0] = _without_range_noise(signals[:, 0], found.position - eye, found.covariance[:3, :3])
        lengths = np.sqrt(np.einsum("ijk,ijk->ij", signals, signals))
        self._lengths += weight * (lengths[:2] - self._lengths)
        size, roughness = self._lengths
        opening = (max(1 - math.exp(-seconds / _STILL_TIME), 1 / self._seen), 1)  # a young track takes the plain mean
        gain = np.maximum(
            np.interp(lengths[2] / size, _DRIFT_OPENS, opening), np.interp(size / roughness, _SIZE_OPENS, opening)
        )

        change = gain[:, None] * residual
        self._left_over, self._points = residual - change, self._points + change[_POSE_ROWS:]
        self._position, self._rotation = (
            self._position + change[0],
            about_vector(change[1]) @ self._rotation,
        )
        bounds = zip(self._sets, self._ends, self._ends[1:], strict=False)
        points = {name: self._points[start:end] for name, start, end in bounds}
        return found._replace(position=self._position, rotation=self._rotation, **points)


def _without_range_noise(shifts: np.ndarray, ray: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Colour's range is so noisy that it would hide a movement across the view, so it is scaled down to match."""
    ray = ray / math.sqrt(ray @ ray)
    along = ray @ covariance @ ray
    kept = math.sqrt(min(max(covariance.trace() - along, 0) / (2 * along), 1))
    return shifts - (shifts @ ray * (1 - kept))[:, None] * ray
