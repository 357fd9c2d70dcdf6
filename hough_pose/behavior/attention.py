"""What someone looks at: the camera, and which of some named places. The gaze decides, or else the head."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from hough_pose.head import Head
from hough_pose.settings import Settings

CAMERA = "camera"
_HYSTERESIS = 1.25  # a look ends only this much farther out than it began: 5 degrees by default, twice a pose's noise


def target_angles(head: Head, places: Mapping[str, np.ndarray]) -> dict[str, float]:
    """Radians from the gaze, or else from the facing ray, to each place."""
    direction = head.rotation[:, 0] if head.gaze is None else head.gaze
    rays = {name: place - head.position for name, place in places.items()}
    cosines = {name: ray @ direction / (math.sqrt(ray @ ray) or 1) for name, ray in rays.items()}
    return {name: math.acos(min(max(cosine, -1), 1)) for name, cosine in cosines.items()}


def camera_angle(head: Head, settings: Settings) -> tuple[float, float]:
    """Radians to the camera, and how many count as a look at it."""
    if (angles := head.gaze_angles) is None:
        (yaw, pitch, _), widest = head.angles.tolist(), settings.attention_angle
    else:
        (yaw, pitch), widest = angles.tolist(), settings.eye_contact_angle
    return math.acos(math.cos(yaw) * math.cos(pitch)), math.radians(widest)


def looks_at_camera(head: Head, settings: Settings) -> bool:
    """In one frame, with no dwell."""
    angle, widest = camera_angle(head, settings)
    return angle <= widest


def nearest_target(angles: Mapping[str, float], widest: float, current: str = "") -> str:
    favoured = ((angle / (_HYSTERESIS if name == current else 1), name) for name, angle in angles.items())
    angle, name = min(favoured, default=(math.inf, ""))
    return name if angle <= widest else ""


class Look:
    """Which of some competing targets one person looks at. It changes once another answer has held for the dwell."""

    def __init__(self) -> None:
        self.target = self._next = ""
        self._since = -math.inf

    def update(self, stamp: float, angles: Mapping[str, float], widest: float, dwell: float) -> str:
        if (name := nearest_target(angles, widest, self.target)) != self._next:
            self._next, self._since = name, stamp
        if stamp - self._since >= dwell - 1e-6:  # whatever the stamps' rounding
            self.target = name
        return self.target
