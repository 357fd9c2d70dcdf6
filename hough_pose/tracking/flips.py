"""Takes out how a head's plain and mirrored crops differ, so that the two can take turns without a swing."""

from __future__ import annotations

import numpy as np

from hough_pose.detection.detections import Detections
from hough_pose.tracking.steps import STEP_SHAPE, measured_parts, step_between, stepped

_LEARNING_RATE = 0.15  # the share of a remaining swing that each frame removes


class FlipCorrection:
    """The offset is measured when a frame has both crops. In between it is learnt from the zigzag that is left."""

    def __init__(self) -> None:
        self._offset = np.zeros(STEP_SHAPE)  # from the mean of the two to the plain crop's answer
        self._last: Detections | None = None
        self._last_step: np.ndarray | None = None

    def __call__(self, found: Detections, flip: int, opposite: Detections | None) -> Detections:
        """`opposite` is what the other flip gave in the same frame."""
        parts = measured_parts(found)
        if opposite is not None and measured_parts(opposite) == parts:
            self._offset, self._last = step_between(found, opposite) * (-flip / 2), None
        elif self._last is None or measured_parts(self._last) != parts:
            self._offset, self._last = np.zeros(STEP_SHAPE), None
        corrected = stepped(found, self._offset * -flip)
        step = None if self._last is None else step_between(self._last, corrected)
        if step is not None and self._last_step is not None:
            self._offset += (step - self._last_step) * (flip * _LEARNING_RATE / 4)  # steady movement cancels
        self._last, self._last_step = corrected, step
        return corrected
