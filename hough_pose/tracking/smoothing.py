"""Steadies a head that keeps still, and lets go of one that moves."""

from __future__ import annotations

import math

import numpy as np

from hough_pose.detection.detections import OUTLINE, Detections
from hough_pose.tracking.steps import STEP_SHAPE, measured_parts, step_between, stepped

_MEMORY = 0.2  # seconds over which the residuals are judged
_STILL_TIME = 1.0  # seconds: the filter's time constant when the head is quite still
_DRIFT_OPENS = 0.55, 0.9  # the mean residual, as a share of the residuals' mean length
_SIZE_OPENS = 0.6, 0.9  # their mean length, as a share of the second differences', where pure noise gives 0.41
_NO_LENGTH = 1e-12
_LIDS_AND_LIPS = slice(2 + 36, 2 + 68)  # rows of a step; blinks and speech are too quick to be smoothed


class Smoother:
    """An adaptive exponential filter for one head's position, rotation and points, which needs no noise level.

    It opens when the residuals keep one direction, as Trigg and Leach's does, or when they are far larger than the
    measurements' roughness.
    """

    def __init__(self) -> None:
        self._state: Detections | None = None

    def _restart(self, found: Detections) -> Detections:
        self._state, self._parts, self._seen = found, measured_parts(found), 1
        self._drift, self._left_over, self._step = np.zeros((3, *STEP_SHAPE))
        self._lengths = np.full((2, STEP_SHAPE[0]), _NO_LENGTH)
        return found

    def __call__(self, found: Detections, seconds: float, camera_origin: np.ndarray) -> Detections:
        """`seconds` have passed since the last detection."""
        if self._state is None or not 0 < seconds < _MEMORY or measured_parts(found) != self._parts:
            return self._restart(found)
        self._seen += 1
        residual = step_between(self._state, found)
        step, weight = residual - self._left_over, 1 - math.exp(-seconds / _MEMORY)
        bend, self._step = step - self._step if self._seen > 2 else step, step
        self._drift += weight * (residual - self._drift)
        signals = np.array([residual, bend, self._drift])
        if math.isfinite(found.points[0, OUTLINE.start, 0]):  # colour saw it
            ray = found.position[0] - camera_origin
            signals[:, 0] = _without_range_noise(signals[:, 0], ray, found.covariance[0, :3, :3])
        lengths = np.sqrt(np.einsum("ijk,ijk->ij", signals, signals)) + _NO_LENGTH
        self._lengths += weight * (lengths[:2] - self._lengths)
        size, roughness = self._lengths
        opening = (max(1 - math.exp(-seconds / _STILL_TIME), 1 / self._seen), 1)  # a young track takes the plain mean
        gain = np.maximum(
            np.interp(lengths[2] / size, _DRIFT_OPENS, opening), np.interp(size / roughness, _SIZE_OPENS, opening)
        )
        gain[_LIDS_AND_LIPS] = 1
        change = gain[:, None] * residual
        self._state, self._left_over = stepped(self._state, change, others_from=found), residual - change
        return self._state


def _without_range_noise(shifts: np.ndarray, ray: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Colour's range is so noisy that it would hide a movement across the view, so it is scaled down to match."""
    ray = ray / math.sqrt(ray @ ray)
    along = ray @ covariance @ ray
    kept = math.sqrt(min(max(covariance.trace() - along, 0) / (2 * along), 1))
    return shifts - (shifts @ ray * (1 - kept))[:, None] * ray
