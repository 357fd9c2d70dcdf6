"""Gives heads ids that last, steadies them, and spares known heads the search."""

from __future__ import annotations

import itertools
import math

import numpy as np

from hough_pose.estimation.candidate import Candidate
from hough_pose.estimation.describe import describe
from hough_pose.estimation.estimator import Estimator
from hough_pose.estimation.measurement import Measurement
from hough_pose.frame import Frame
from hough_pose.geometry.rotations import inverse
from hough_pose.head import Head
from hough_pose.tracking.smoothing import Smoother

# The periods avoid whole numbers of frames, so that rounding in the stamps never decides anything.
MEMORY, _LONGEST_HIDING = 1.11, 3.11
_SEARCH_PERIOD, _THOROUGH_PERIOD = 0.28, 1.91
_OUT_OF_ORDER = 0.11  # two cameras that take turns may step back this far
_ASSUMED_FRAME_PERIOD = 1 / 30
_GATE, _GATE_GROWTH = 0.25, 0.8  # metres from the predicted place, and more for each second unseen
_VELOCITY_TIME = 0.15
_FASTEST = 3.0
_SHOULDERS = 0.25


class _Track:
    """In the world frame, if the frames give one."""

    def __init__(self, name: str, stamp: float, found: Measurement) -> None:
        self.id, self.stamp, self.found = name, stamp, found
        self._last, self._velocity, self._smoother = found.as_candidate(), np.zeros(3), Smoother(found)
        self._hidden_at = stamp

    def is_remembered(self, stamp: float) -> bool:
        return stamp - max(self.stamp, self._hidden_at) <= MEMORY and stamp - self.stamp <= _LONGEST_HIDING

    def check_if_hidden(self, stamp: float, eye: np.ndarray, others: list[Measurement]) -> None:
        """Someone who walks behind another person is expected for longer than someone who just went."""
        ray = self.predicted(stamp).middle - eye
        for other in (one.middle - eye for one in others):
            share = ray @ other / (ray @ ray)
            if 0 < share < 0.95 and math.dist(ray * share, other) < _SHOULDERS:
                self._hidden_at = stamp

    def predicted(self, stamp: float) -> Candidate:
        return self._last._replace(middle=self._last.middle + self._velocity * (stamp - self.stamp))

    def update(self, stamp: float, found: Measurement, eye: np.ndarray) -> None:
        seconds = stamp - self.stamp
        self.found = self._smoother(found, seconds, eye)
        last, self._last, self.stamp = self._last, self.found.as_candidate(), stamp
        self._velocity += (self._last.middle - last.middle - self._velocity * seconds) / (seconds + _VELOCITY_TIME)
        self._velocity *= _FASTEST / max(_FASTEST, math.hypot(*self._velocity.tolist()))


class Tracker:
    """Takes one camera's frames in order. Frames without a stamp count as 30 Hz. Ids are h1, h2, ... plus a suffix."""

    def __init__(self, estimator: Estimator, id_suffix: str = "") -> None:
        self.estimator = estimator
        self._ids = (f"h{number}{id_suffix}" for number in itertools.count(1))
        self._stamp, self._handedness = 0.0, 1
        self.reset()

    def reset(self) -> None:
        """Forgets everyone. Their ids are not used again."""
        self._tracks: list[_Track] = []
        self._in_view: list[_Track] = []
        self._searched_at = self._thorough_at = -math.inf

    def update(self, frame: Frame) -> list[Head]:
        """The heads seen in this frame, best first. A hidden head is left out, and keeps its id for a second."""
        stamp = self._stamp + _ASSUMED_FRAME_PERIOD if frame.stamp is None else frame.stamp
        if not -_OUT_OF_ORDER <= stamp - self._stamp <= MEMORY:  # a bag looped, or the camera paused
            self.reset()
        elif stamp < self._stamp:
            stamp = self._stamp
        stands_still, self._stamp = stamp == self._stamp, stamp
        self._tracks = [track for track in self._tracks if track.is_remembered(stamp)]

        to_world = frame.world_from_camera
        to_camera = None if to_world is None else inverse(to_world)
        starts = [track.predicted(stamp) for track in self._in_view]
        starts = starts if to_camera is None else [start.moved(to_camera) for start in starts]
        found = [one.moved(to_world) for one in self._measure(frame, starts, stands_still)]

        self._in_view = self._assign(found, np.zeros(3) if to_world is None else to_world[:3, 3], frame.depth is None)
        heads = [describe(frame, track.found.moved(to_camera)) for track in self._in_view]
        for head, track in zip(heads, self._in_view, strict=True):
            head.id = track.id
        return heads

    def _measure(self, frame: Frame, starts: list[Candidate], stands_still: bool) -> list[Measurement]:
        # Plain and mirrored looks take turns, which after smoothing is as good as both for each frame.
        self._handedness *= -1
        known = self.estimator.follow(frame, starts, 0 if stands_still else self._handedness)
        is_due = stands_still or self._stamp - self._searched_at > _SEARCH_PERIOD
        if known.heads and len(known.heads) == len(starts) and not is_due:
            return known.heads
        is_thorough = self._stamp - self._thorough_at > (_THOROUGH_PERIOD if known.heads else _SEARCH_PERIOD)
        self._searched_at = self._stamp
        if is_thorough:
            self._thorough_at = self._stamp
        return self.estimator.search(frame, known, is_thorough or stands_still).heads

    def _assign(self, found: list[Measurement], eye: np.ndarray, is_range_rough: bool) -> list[_Track]:
        """A track for each measurement, nearest pairs first."""
        expected = [track.predicted(self._stamp).middle.tolist() for track in self._tracks]
        place, pairs = eye.tolist(), []
        for index, middle in enumerate(one.middle.tolist() for one in found):
            for track, guess in zip(self._tracks, expected, strict=True):
                gap, far = math.dist(middle, guess), math.dist(middle, place)
                if is_range_rough:
                    along = far - math.dist(guess, place)
                    gap = math.sqrt(max(gap**2 - along**2, 0) + (along / (1 + far)) ** 2)
                pairs.append((gap, index, track))
        taken: dict[int, _Track] = {}
        for gap, index, track in sorted(pairs, key=lambda pair: pair[0]):
            is_near = gap < _GATE + _GATE_GROWTH * min(self._stamp - track.stamp, MEMORY)
            if is_near and index not in taken and track not in taken.values():
                taken[index] = track
        for index, one in enumerate(found):
            if index in taken:
                taken[index].update(self._stamp, one, eye)
            else:
                taken[index] = _Track(next(self._ids), self._stamp, one)
                self._tracks.append(taken[index])
        for track in self._tracks:
            if track.stamp < self._stamp:
                track.check_if_hidden(self._stamp, eye, found)
        return [taken[index] for index in range(len(found))]
