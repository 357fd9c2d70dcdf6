"""Tells nods and shakes from one head's rotations over time."""

from __future__ import annotations

import math
from collections import deque
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hough_pose.geometry.rotations import rotation_vector

_AXES = {"nod": 0, "shake": 1}  # about the face's own y and z, so they hold from any heading
_LEAST_SWING = math.radians(5)  # an 8 degree gesture shrinks to about this at 4 Hz and 15 frames a second
_SWINGS = 3  # two are a glance away and back, or one beat of speech
_SLOWEST_SWING = 0.38  # seconds for the middle 70% of a swing; at 1 Hz that takes 0.25
_TURN_TIMES = 0.08, 0.68  # seconds between the middles of two swings: 0.125 at 4 Hz and 0.5 at 1 Hz. Less is jitter
_MOST_UNEVEN = 3.0  # the longest swing over the shortest; more is a tremor within a sweep
_LINGERS = 0.62  # seconds after a swing; at 1 Hz the next has counted by then
_MOST_ACROSS = 0.6  # of the swings' range, about the other axis; more is a roll of the head or a look around
_MEMORY, _LONGEST_GAP = 2.2, 0.2  # seconds: three swings at 1 Hz, and a gap in which a whole one could hide

Samples = tuple[float, ...]


class _Swing(NamedTuple):
    first: int  # samples, around its middle 70%
    last: int


class GestureReader:
    def __init__(self) -> None:
        self._rotation, self._latest = np.eye(3), (-math.inf, "")
        self._samples: deque[tuple[float, ...]] = deque()  # summed pitch and yaw, the stamp and the error

    def __call__(self, stamp: float, rotation: np.ndarray, error: float = 0.0) -> str:
        """The name of the gesture that goes on, or nothing. `error` is the rotation's own RMS error in radians."""
        _, down, left = rotation_vector(self._rotation.T @ rotation).tolist()
        self._rotation, samples = rotation, self._samples
        if samples and not 0 < stamp - samples[-1][2] <= _LONGEST_GAP:
            samples.clear()
        samples.append(
            (samples[-1][0] + down, samples[-1][1] + left, stamp, error) if samples else (0, 0, stamp, error)
        )
        while stamp - samples[0][2] > _MEMORY:
            samples.popleft()
        *angles, stamps, errors = zip(*samples, strict=True)
        least = max(_LEAST_SWING, *errors)  # a covered or far face's pose wanders by about its error
        for name, axis in _AXES.items():
            swings = _swings(angles[axis], least)[-_SWINGS:]
            if len(swings) == _SWINGS and _is_gesture(swings, angles[axis], angles[1 - axis], stamps):
                self._latest = max(self._latest, (stamps[swings[-1].last], name))
        return self._latest[1] if stamp - self._latest[0] < _LINGERS else ""


def _is_gesture(swings: list[_Swing], angles: Samples, across: Samples, stamps: Samples) -> bool:
    middles = [(stamps[first] + stamps[last]) / 2 for first, last in swings]
    along = [abs(angles[last] - angles[first]) for first, last in swings]
    own, other = (np.ptp(values[swings[0].first : swings[-1].last + 1]) for values in (angles, across))
    return (
        all(stamps[last] - stamps[first] < _SLOWEST_SWING for first, last in swings)
        and all(_TURN_TIMES[0] < later - earlier < _TURN_TIMES[1] for earlier, later in pairwise(middles))
        and max(along) < _MOST_UNEVEN * min(along)
        and bool(other < _MOST_ACROSS * own)
    )


def _swings(angles: Samples, least: float) -> list[_Swing]:
    """Between turning points. A turning point counts once the head has come back from it by a whole swing."""
    if max(angles) - min(angles) < least:
        return []
    turns: list[int] = []
    low = high = sense = 0
    for index, angle in enumerate(angles):
        low, high = (index if angle < angles[low] else low), (index if angle > angles[high] else high)
        if sense <= 0 and angle - angles[low] >= least:
            turns.append(low)
            sense, high = 1, index
        elif sense >= 0 and angles[high] - angle >= least:
            turns.append(high)
            sense, low = -1, index
    return [_middle(angles, start, end) for start, end in pairwise([*turns, high if sense > 0 else low])]


def _middle(angles: Samples, start: int, end: int) -> _Swing:
    """A head rests near its turning points for any time, so a swing is timed without its ends."""
    shares = {index: (angles[index] - angles[start]) / (angles[end] - angles[start]) for index in range(start, end + 1)}
    last = next(index for index, share in shares.items() if share >= 0.85)
    return _Swing(max(index for index, share in shares.items() if index < last and share <= 0.15), last)
