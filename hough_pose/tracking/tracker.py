"""Gives heads ids that last, and spares known heads the search."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from hough_pose.estimation.describe import describe
from hough_pose.estimation.estimator import Estimator
from hough_pose.estimation.measurement import Measurement
from hough_pose.estimation.search import Candidate
from hough_pose.frame import Frame
from hough_pose.head import Head

# The periods avoid whole numbers of frames, so that rounding in the stamps never decides anything.
_SEARCH_PERIOD = 0.185
_MEMORY = 1.11
_ASSUMED_FRAME_PERIOD = 1 / 30
_GATE, _GATE_GROWTH = 0.25, 0.8  # metres from the predicted place, and more for each second unseen
_VELOCITY_TIME = 0.15
_FASTEST = 3.0


@dataclass(eq=False)
class _Track:
    """In the world frame, if the frames give one."""

    id: str
    stamp: float
    last: Candidate
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(3))

    def predicted(self, stamp: float) -> Candidate:
        return Candidate(self.last.middle + self.velocity * (stamp - self.stamp), self.last.up, self.last.support)

    def update(self, stamp: float, sighting: Candidate) -> None:
        self.velocity += (sighting.middle - self.predicted(stamp).middle) / (stamp - self.stamp + _VELOCITY_TIME)
        self.velocity *= _FASTEST / max(_FASTEST, math.hypot(*self.velocity))
        self.stamp, self.last = stamp, sighting


class Tracker:
    """Takes one camera's frames in order. Frames without a stamp count as 30 Hz."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self._ids = (f"h{number}" for number in itertools.count(1))
        self._tracks: list[_Track] = []
        self._in_view: list[_Track] = []
        self._stamp, self._searched_at = 0.0, -math.inf

    def reset(self) -> None:
        """Forgets everyone. Their ids are not used again."""
        self._tracks, self._in_view, self._searched_at = [], [], -math.inf

    def update(self, frame: Frame) -> list[Head]:
        """The heads seen in this frame, best first. A hidden head is left out, and keeps its id for a second."""
        stamp = self._stamp + _ASSUMED_FRAME_PERIOD if frame.stamp is None else frame.stamp
        if not 0 <= stamp - self._stamp <= _MEMORY:  # a bag looped, or the camera paused
            self.reset()
        self._stamp = stamp
        self._tracks = [track for track in self._tracks if stamp - track.stamp <= _MEMORY]

        world_from_camera = np.eye(4) if frame.world_from_camera is None else frame.world_from_camera
        turn, shift = world_from_camera[:3, :3], world_from_camera[:3, 3]
        known = [track.predicted(stamp).moved(turn.T, -shift @ turn) for track in self._in_view]
        found = self._measure(frame, known)

        self._in_view = self._assign([one.as_candidate().moved(turn, shift) for one in found])
        heads = [describe(frame, one) for one in found]
        for head, track in zip(heads, self._in_view, strict=True):
            head.id = track.id
        return heads

    def _measure(self, frame: Frame, known: list[Candidate]) -> list[Measurement]:
        estimator = self.estimator
        found = estimator.select(estimator.measure(frame, known))
        # If a driver's stamps stand still, every frame is searched.
        if found and len(found) == len(known) and 0 < self._stamp - self._searched_at < _SEARCH_PERIOD:
            return found
        self._searched_at = self._stamp
        return estimator.select(estimator.search_again(frame, found))

    def _assign(self, sightings: list[Candidate]) -> list[_Track]:
        """A track for each sighting, nearest pairs first."""
        pairs = [
            (math.dist(sighting.middle, track.predicted(self._stamp).middle), index, track)
            for index, sighting in enumerate(sightings)
            for track in self._tracks
        ]
        taken: dict[int, _Track] = {}
        for distance, index, track in sorted(pairs, key=lambda pair: pair[0]):
            is_near = distance < _GATE + _GATE_GROWTH * (self._stamp - track.stamp)
            if is_near and index not in taken and track not in taken.values():
                taken[index] = track
        for index, sighting in enumerate(sightings):
            if index in taken:
                taken[index].update(self._stamp, sighting)
            else:
                taken[index] = _Track(next(self._ids), self._stamp, sighting)
                self._tracks.append(taken[index])
        return [taken[index] for index in range(len(sightings))]
