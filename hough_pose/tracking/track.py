"""One person over time."""

from __future__ import annotations

import math

import numpy as np

from hough_pose.attributes.appearance import View
from hough_pose.detection.detections import Detections
from hough_pose.detection.proposal import Proposal
from hough_pose.tracking.association import Viewpoint
from hough_pose.tracking.flips import FlipCorrection
from hough_pose.tracking.gaze import GazeFilter
from hough_pose.tracking.gestures import GestureReader
from hough_pose.tracking.identities import Gallery
from hough_pose.tracking.smoothing import Smoother

# Seconds for which a head that is not seen keeps its id, and at most while it is hidden.
MEMORY, _LONGEST_HIDING = 1.11, 3.11
_SURE, _CONFIRMING_FRAMES = 0.9, 3  # a score that confirms a track at once, and the frames in a row that do otherwise
_GATE, _GATE_GROWTH = 0.25, 0.8  # metres from the predicted place, and more for each second unseen
_VELOCITY_TIME = 0.15  # seconds over which the velocity is averaged
_FASTEST = 3.0  # metres a second: a run. More comes from a wrong range, and would fling the prediction away
_VIEW_PERIOD, _NEW_SIDE = 0.28, math.radians(15)  # seconds and radians after which a head's appearance is read again
_LEAP = 0.04  # metres from the prediction; a crop that slips to a neighbour's face moves by more
_VIEWS_TO_SETTLE = 12  # someone who turns back to the camera has shown their face by then
_STILL_SHIFT, _STILL_TURN = 0.003, 0.03  # metres and radians: about a pixel of a crop


class Track:
    """In the world frame, if the frames give one.

    It is tentative, with no id, until it is confirmed. It is lost while it was not seen in the latest frame.
    """

    def __init__(self, stamp: float, found: Detections) -> None:
        self.id, self.stamp, self.found, self.is_lost, self.gesture = "", stamp, found, False, ""
        self._flips, self._smoother, self._gestures = FlipCorrection(), Smoother(), GestureReader()
        self.gaze_filter, self.gallery = GazeFilter(), Gallery()
        self._is_covered = False
        self.is_new = True  # it may yet turn out to be someone who was seen before
        self._viewed_at, self._viewed_rotation, self._views = -math.inf, found.rotation[0], 0
        self._frames, self._first_score = 0, found.score[0]
        self._velocity, self._hidden_at = np.zeros(3), stamp
        (self._place,) = found.proposals()
        self.crop_at(self._place)

    def crop_at(self, proposal: Proposal) -> None:
        """A crop stays put until the head moves from where it was first measured in it.

        One that followed each answer would feed that answer's noise back, and a still head would wander.
        """
        self._crop, self._is_still = proposal, True
        self._rest: Proposal | None = None

    @property
    def is_confirmed(self) -> bool:
        return (
            bool(self.id) or self._frames >= _CONFIRMING_FRAMES or max(self._first_score, self.found.score[0]) >= _SURE
        )

    def expected_place(self, stamp: float) -> np.ndarray:
        return self._place.skull_centre + self._velocity * (stamp - self.stamp)

    def gate(self, stamp: float) -> float:
        return _GATE + _GATE_GROWTH * min(stamp - self.stamp, MEMORY)

    def proposal(self, stamp: float) -> Proposal:
        if self._is_still:
            return self._crop._replace(search_logit=self._place.search_logit)
        return self._place._replace(skull_centre=self.expected_place(stamp))

    def wants_view(self, stamp: float, rotation: np.ndarray, place: np.ndarray, viewpoint: Viewpoint) -> bool:
        """Now and then, and whenever the head shows another side or may be someone else's."""
        return (
            not self.id
            or self.is_lost
            or stamp - self._viewed_at > _VIEW_PERIOD
            or (rotation * self._viewed_rotation).sum() < 1 + 2 * math.cos(_NEW_SIDE)
            or viewpoint.gap(place.tolist(), self.expected_place(stamp).tolist()) > _LEAP
        )

    def take_view(self, stamp: float, rotation: np.ndarray, view: View | None) -> None:
        self._viewed_at, self._viewed_rotation = stamp, rotation
        if view is not None:
            self._is_covered = view.is_covered
            self.gallery.add(view)
            self._views += 1
            self.is_new &= self._views < _VIEWS_TO_SETTLE

    def is_remembered(self, stamp: float) -> bool:
        is_recent = stamp - max(self.stamp, self._hidden_at) <= MEMORY and stamp - self.stamp <= _LONGEST_HIDING
        return (is_recent and bool(self.id)) or not self.is_lost  # a slow camera's frames are far apart

    def miss(self, stamp: float, others: np.ndarray, viewpoint: Viewpoint) -> None:
        """Someone who goes behind another person or a thing is expected for longer than someone who just went."""
        self.is_lost = True
        if self._is_covered or viewpoint.hides(others, self.expected_place(stamp)):
            self._hidden_at = stamp

    def update(
        self, stamp: float, found: Detections, flip: int, opposite: Detections | None, viewpoint: Viewpoint
    ) -> None:
        seconds, self.stamp, self.is_lost = stamp - self.stamp, stamp, False
        found, self._frames = self._flips(found, flip, opposite), self._frames + 1
        self.found = self._smoother(found, seconds, viewpoint.origin)
        variance = found.covariance[0, 3:, 3:].trace()  # NaN for a model that gives none
        self.gesture = self._gestures(stamp, found.rotation[0], math.sqrt(variance) if variance > 0 else 0)
        last, (self._place,) = self._place, self.found.proposals()
        if seconds:
            shift = self._place.skull_centre - last.skull_centre
            self._velocity += (shift - self._velocity * seconds) / (seconds + _VELOCITY_TIME)
            self._velocity *= _FASTEST / max(_FASTEST, math.hypot(*self._velocity.tolist()))
        self._rest = self._rest or self._place
        self._is_still = _is_near(self._place, self._rest, viewpoint)
        if not self._is_still:
            self._crop = self._rest = self._place


def _is_near(first: Proposal, second: Proposal, viewpoint: Viewpoint) -> bool:
    face, other_face = first.to_face.tolist(), second.to_face.tolist()
    turn = max(math.dist(first.up.tolist(), second.up.tolist()), math.dist(face, other_face) / math.hypot(*face))
    return (
        turn < _STILL_TURN and viewpoint.gap(first.skull_centre.tolist(), second.skull_centre.tolist()) < _STILL_SHIFT
    )
