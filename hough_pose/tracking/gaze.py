"""Steadies one person's gaze, and holds it through a blink."""

from __future__ import annotations

import math

import numpy as np

from hough_pose.head import LONGEST_BLINK, Head

# A smaller step is noise, and a larger one a saccade, which is not smoothed. For a sure gaze, and one of no confidence.
_FIXATION, _ROUGH_FIXATION = math.radians(4), math.radians(25)
_STEADY_TIME = 0.08  # seconds
_CLOSING = 0.92  # of an eye's usual openness; a falling lid looks like a glance down
_USUAL_TIME = 0.3  # seconds over which that is averaged


class GazeFilter:
    """It works in the world frame, since eyes stay on their target while the head or the camera turns."""

    def __init__(self) -> None:
        self._gaze, self._confidence, self._read_at = np.zeros(3), 0.0, -math.inf
        self._usual, self._stamp = 0.0, -math.inf

    def __call__(self, stamp: float, head: Head, world_from_camera: np.ndarray | None) -> None:
        openness, seconds = head.widest_eye(), stamp - self._read_at
        if openness is None:
            return
        is_closing = openness < _CLOSING * self._usual
        self._usual += (openness - self._usual) * (1 - math.exp((self._stamp - stamp) / _USUAL_TIME))
        self._stamp, turn = stamp, None if world_from_camera is None else world_from_camera[:3, :3]
        if head.gaze is not None and not (is_closing and seconds <= LONGEST_BLINK):
            gaze = head.gaze if turn is None else turn @ head.gaze
            self._confidence = head.gaze_confidence or 0.0
            noise = _ROUGH_FIXATION + (_FIXATION - _ROUGH_FIXATION) * self._confidence
            if seconds and gaze @ self._gaze > math.cos(noise):
                gaze = gaze + (self._gaze - gaze) * math.exp(-seconds / _STEADY_TIME)
            self._gaze, self._read_at = gaze / math.sqrt(gaze @ gaze), stamp
        elif seconds > LONGEST_BLINK:
            return
        head.gaze, head.gaze_confidence = self._gaze.copy() if turn is None else self._gaze @ turn, self._confidence
