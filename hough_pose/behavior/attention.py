"""What a head faces: the camera, and which of some named places."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from hough_pose.head import Head

CAMERA = "camera"
_HYSTERESIS = 1.25  # a look ends only this much farther out than it began: 5 degrees by default, twice a pose's noise


def target_angles(head: Head, places: Mapping[str, np.ndarray]) -> dict[str, float]:
    """Radians from the facing ray to each place."""
    in_face = {name: ((place - head.position) @ head.rotation).tolist() for name, place in places.items()}
    return {name: math.atan2(math.hypot(y, z), x) for name, (x, y, z) in in_face.items()}


def camera_angle(head: Head) -> float:
    yaw, pitch, _ = head.angles.tolist()
    return math.acos(math.cos(yaw) * math.cos(pitch))


class Look:
    """Which of some competing targets one person looks at. It changes once another answer has held for the dwell."""

    def __init__(self) -> None:
        self.target = self._next = ""
        self._since = -math.inf

    def update(self, stamp: float, angles: Mapping[str, float], widest: float, dwell: float) -> str:
        favoured = ((angle / (_HYSTERESIS if name == self.target else 1), name) for name, angle in angles.items())
        angle, name = min(favoured, default=(math.inf, ""))
        if (name := name if angle <= widest else "") != self._next:
            self._next, self._since = name, stamp
        if stamp - self._since >= dwell - 1e-6:  # whatever the stamps' rounding
            self.target = name
        return self.target
