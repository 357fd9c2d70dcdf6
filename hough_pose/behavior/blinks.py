"""Tells one person's blinks from their eyes' openness over time."""

from __future__ import annotations

import math

from hough_pose.head import LONGEST_BLINK, OPEN

_REOPENED = 0.65  # more than OPEN, so that a squint which trembles about that is no run of blinks


class Blinks:
    """Every eye that is seen shuts, and one opens again soon. A wink is none, and nor is a rest with shut eyes."""

    def __init__(self) -> None:
        self._open_at, self._was_shut = -math.inf, False

    def __call__(self, stamp: float, widest_eye: float | None) -> bool:
        """Whether a blink ends in this frame."""
        if widest_eye is None:
            return False
        if widest_eye < _REOPENED:
            self._was_shut |= widest_eye < OPEN
            return False
        has_blinked = self._was_shut and stamp - self._open_at <= LONGEST_BLINK
        self._open_at, self._was_shut = stamp, False
        return has_blinked
