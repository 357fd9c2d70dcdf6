"""Gives heads ids that last, steadies them, and spares known heads the search."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hough_pose.behavior.attention import looks_at_camera
from hough_pose.detection.detections import Detections
from hough_pose.estimation.estimator import Estimator, FrameDetections
from hough_pose.frame import Frame
from hough_pose.geometry.rotations import inverse
from hough_pose.head import Head
from hough_pose.settings import Settings
from hough_pose.tracking.association import Viewpoint, associate
from hough_pose.tracking.changes import Thumbnails, has_changed, thumbnails
from hough_pose.tracking.identities import Identities
from hough_pose.tracking.schedule import Schedule
from hough_pose.tracking.track import Track

_ORIGIN = np.zeros(3)
_TURNED_AWAY = math.radians(70)  # of yaw; colour loses a face soon after


class Tracker:
    """Takes one camera's frames in order. Frames without a stamp count as 30 Hz. Ids are h1, h2, ... plus a suffix."""

    def __init__(self, estimator: Estimator, id_suffix: str = "", settings: Settings | None = None) -> None:
        self.estimator, self._schedule = estimator, Schedule(settings or Settings())
        self._identities = Identities(id_suffix)
        self._tracks: list[Track] = []
        self._searched_view: Thumbnails = {}  # of the last search, if nobody was in view
        self._from_world: np.ndarray | None = None  # in the latest frame

    @property
    def stamp(self) -> float:
        """Of the latest frame, whether it had one or not."""
        return self._schedule.stamp

    def reset(self) -> None:
        """Forgets everyone. Their ids are not used again."""
        self._identities.forget()
        self._drop_tracks()

    def _drop_tracks(self) -> None:
        self._tracks = []
        self._schedule.reset()

    def update(self, frame: Frame) -> list[Head]:
        """The heads seen in this frame, best first. A hidden head is left out."""
        before, memory = self.stamp, self._schedule.settings.remember_seconds
        if not self._schedule.advance(frame.stamp):
            self._drop_tracks()
        self._identities.forget(self.stamp - memory if self.stamp >= before else math.inf)
        stamp, flip, to_world = self._schedule.stamp, self._schedule.flip, frame.world_from_camera
        self._from_world = None if to_world is None else inverse(to_world)
        viewpoint = Viewpoint(_ORIGIN if to_world is None else to_world[:3, 3], frame.depth is None)
        self._tracks = [track for track in self._tracks if track.is_remembered(stamp)]
        in_view = [track for track in self._tracks if not track.is_lost]

        in_camera = self._detect(frame, in_view)
        seen = self._assign(found := in_camera.moved(to_world), viewpoint)
        if memory:
            self._identify(frame, in_camera, found, seen, viewpoint)
        # What the search found is measured again as later frames will measure it, so that its pose does not jump.
        fresh = [track for track in seen if track not in in_view]
        again = self._measure(frame, fresh, flip, viewpoint)
        opposites = self._measure(frame, seen if self._schedule.takes_both_flips else fresh, -flip, viewpoint)
        for row, track in enumerate(seen):
            track.update(stamp, again.get(track) or found[row], flip, opposites.get(track), viewpoint)
        for track in self._tracks:
            if track not in seen:
                track.miss(stamp, found.skull_centre, viewpoint)

        confirmed = [track for track in seen if track.is_confirmed]
        smoothed = Detections.joined([track.found for track in confirmed])
        heads = self.estimator.describe(frame, smoothed.moved(self._from_world))
        for head, track in zip(heads, confirmed, strict=True):
            track.id = track.id or self._identities.new_id()
            is_turned_away = abs(head.angles[0]) > _TURNED_AWAY
            self._identities.note(track.id, track.gallery, stamp, track.expected_place(stamp), is_turned_away)
            head.id, head.gesture = track.id, track.gesture
            track.gaze_filter(stamp, head, to_world)
            head.looks_at_camera = looks_at_camera(head, self._schedule.settings)
        return heads

    def _follow(self, frame: Frame, tracks: Sequence[Track], flip: int) -> FrameDetections:
        proposals = [track.proposal(self._schedule.stamp).moved(self._from_world) for track in tracks]
        return self.estimator.follow(frame, proposals, flip)

    def _detect(self, frame: Frame, in_view: Sequence[Track]) -> Detections:
        known = self._follow(frame, in_view, self._schedule.flip)
        is_anyone_lost = any(track.is_lost for track in self._tracks)
        empty_view = {} if len(known.heads) else thumbnails(frame)
        is_new_view = bool(empty_view) and has_changed(self._searched_view, empty_view)
        if not self._schedule.is_search_due(len(in_view), len(known.heads), is_anyone_lost, is_new_view):
            return known.heads
        self._searched_view = empty_view
        return self.estimator.search(frame, known, self._schedule.start_search(len(known.heads))).heads

    def _match(self, found: Detections, tracks: Sequence[Track], viewpoint: Viewpoint) -> dict[Track, int]:
        stamp = self._schedule.stamp
        expected, gates = [one.expected_place(stamp) for one in tracks], [one.gate(stamp) for one in tracks]
        return {tracks[index]: row for index, row in associate(found.skull_centre, expected, gates, viewpoint).items()}

    def _assign(self, found: Detections, viewpoint: Viewpoint) -> list[Track]:
        """A track for each detection, which is a new one where none is near."""
        owners = {row: track for track, row in self._match(found, self._tracks, viewpoint).items()}
        for row in range(len(found)):
            if row not in owners:
                owners[row] = Track(self._schedule.stamp, found[row])
                self._tracks.append(owners[row])
            elif owners[row].is_lost:
                owners[row].crop_at(found[row].proposals()[0])
        return [owners[row] for row in range(len(found))]

    def _identify(
        self, frame: Frame, in_camera: Detections, found: Detections, seen: list[Track], viewpoint: Viewpoint
    ) -> None:
        """Holds each match by place against the head's appearance, and replaces the tracks in `seen` that are wrong."""
        stamp, people, rotations, places = self.stamp, self._identities, found.rotation, found.skull_centre
        rows = [row for row, one in enumerate(seen) if one.wants_view(stamp, rotations[row], places[row], viewpoint)]
        views = dict(zip(rows, self.estimator.views(frame, in_camera[rows]), strict=True)) if rows else {}
        for row, view in views.items():  # first for all, so that two who changed places are both absent
            if view and seen[row].id and seen[row].gallery.is_stranger(view, seen[row].is_lost):
                self._tracks[self._tracks.index(seen[row])] = seen[row] = Track(stamp, found[row])
        for row, view in views.items():
            track, present = seen[row], {one.id for one in seen}
            if view and (name := people.returning(view, stamp, places[row], present, track.id if track.is_new else "")):
                if track.is_new:  # its own id stood for nobody else
                    people.drop(track.id)
                self._tracks = [one for one in self._tracks if one.id != name]
                track.id, track.gallery, track.is_new = name, people.drop(name), False
            track.take_view(stamp, rotations[row], view)

    def _measure(
        self, frame: Frame, tracks: Sequence[Track], flip: int, viewpoint: Viewpoint
    ) -> dict[Track, Detections]:
        if not tracks:
            return {}
        found = self._follow(frame, tracks, flip).heads.moved(frame.world_from_camera)
        return {track: found[row] for track, row in self._match(found, tracks, viewpoint).items()}
