"""Decides what runs in each frame. It knows only times and counts."""

from __future__ import annotations

import math

from hough_pose.settings import Settings

LONGEST_PAUSE = 3.11  # seconds without a frame after which nobody is where they were; it lets 0.5 Hz drop a frame
_OUT_OF_ORDER = 0.11  # seconds by which two cameras that take turns may step back
_ASSUMED_FRAME_PERIOD = 1 / 30
_SLOW_FRAMES = 0.075  # seconds; below 13 Hz a head moves too far between frames for their flips to be compared


class Schedule:
    """Plain and mirrored crops take turns, which after smoothing is as good as both in each frame."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.stamp, self.flip, self._step = 0.0, 1, 0.0
        self.reset()

    def reset(self) -> None:
        self._searched_at = self._thorough_at = -math.inf

    def advance(self, stamp: float | None) -> bool:
        """Starts a frame. False if it does not follow on from the last, as when a bag loops or a camera pauses."""
        stamp = self.stamp + _ASSUMED_FRAME_PERIOD if stamp is None else stamp
        follows_on = -_OUT_OF_ORDER <= stamp - self.stamp <= LONGEST_PAUSE
        stamp = max(stamp, self.stamp) if follows_on else stamp
        self.stamp, self._step, self.flip = stamp, stamp - self.stamp, -self.flip
        return follows_on

    @property
    def takes_both_flips(self) -> bool:
        """For slow frames, and for frames whose stamps stand still and so cannot be smoothed."""
        return not 0 < self._step <= _SLOW_FRAMES

    def is_search_due(self, expected: int, followed: int, is_anyone_lost: bool, is_new_view: bool) -> bool:
        """`expected` heads were in the last frame, and `followed` of them have been found again."""
        period = min(1.5 * self._step, self.settings.search_period) if is_anyone_lost else self.settings.search_period
        is_time = not self._step or self.stamp - self._searched_at > period
        return is_time or is_new_view or followed != expected

    def start_search(self, followed: int) -> bool:
        """Whether this search is to be thorough."""
        period = self.settings.full_search_period if followed else self.settings.search_period
        is_thorough = not self._step or self.stamp - self._thorough_at > period
        self._searched_at = self.stamp
        self._thorough_at = self.stamp if is_thorough else self._thorough_at
        return is_thorough
