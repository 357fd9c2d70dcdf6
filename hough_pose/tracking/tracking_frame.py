"""Keeps the camera's path continuous, so that tracks survive gaps and jumps in a robot's localisation."""

from __future__ import annotations

import math

import numpy as np

from hough_pose.geometry.rotations import angle_between, inverse

# No robot among people moves its camera faster, so a larger step is a correction by its localisation.
_FASTEST_SHIFT, _FASTEST_TURN = 5.0, 4 * math.pi  # metres and radians a second
_SHORTEST_STEP = 1 / 30  # seconds, since the stamps of a fast camera jitter


class TrackingFrame:
    """It moves with the camera while its place is unknown or jumps, and stands still in the fixed frame otherwise."""

    def __init__(self) -> None:
        self._from_camera, self._stamp, self._is_used = np.eye(4), 0.0, False
        self._from_fixed: np.ndarray | None = None

    def from_camera(self, fixed_from_camera: np.ndarray | None, stamp: float) -> np.ndarray | None:
        """None for a camera whose place has never been given."""
        self._is_used |= fixed_from_camera is not None
        seconds, self._stamp = max(stamp - self._stamp, _SHORTEST_STEP), stamp
        if fixed_from_camera is None:
            self._from_fixed = None
        elif self._from_fixed is not None and self._can_reach(pose := self._from_fixed @ fixed_from_camera, seconds):
            self._from_camera = pose
        else:
            self._from_fixed = self._from_camera @ inverse(fixed_from_camera)
        return self._from_camera if self._is_used else None

    def _can_reach(self, pose: np.ndarray, seconds: float) -> bool:
        shift = math.dist(pose[:3, 3], self._from_camera[:3, 3])
        turn = float(angle_between(pose[:3, :3], self._from_camera[:3, :3]))
        return shift <= _FASTEST_SHIFT * seconds and turn <= _FASTEST_TURN * seconds
