"""Watches for integer depth that is not in millimetres, in which the networks would silently find nobody."""

from __future__ import annotations

import math

from hough_pose import Estimator, Frame
from hough_pose.sources.depth_scales import likelier_scales

_PERIOD = 2.0  # seconds between tries, each of which costs up to four searches


class DepthScaleCheck:
    def __init__(self, estimator: Estimator) -> None:
        self._estimator, self._due_at = estimator, -math.inf
        self._troubles: list[str] = []

    def troubles(self, frame: Frame, now: float) -> list[str]:
        """It stops trying once a head has shown millimetres to be right."""
        if now >= self._due_at and frame.depth is not None:
            scales = likelier_scales(self._estimator, frame)
            self._due_at = math.inf if scales == "" else now + _PERIOD
            if scales is not None:
                self._troubles = [f"the depths are unlikely as millimetres; try depth_scale {scales}"] if scales else []
        return self._troubles
