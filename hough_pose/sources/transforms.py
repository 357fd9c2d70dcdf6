"""A small TF buffer. tf2_ros is missing from pip's ROS and from machines that only read bags.

As in tf2, a moving link is interpolated and never extrapolated, and stamp 0 asks for the newest.
"""

from __future__ import annotations

import bisect
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hough_pose.geometry.rotations import about_vector, from_quaternion, inverse, rigid, rotation_vector
from hough_pose.sources.messages import seconds

DEFAULT_TOLERANCE = 0.1  # seconds: one period of TF at 10 Hz, the slowest that odometry commonly has
_HISTORY = 10.0  # seconds, as in tf2
_POST_DATING = 1.4  # seconds; Nav2's AMCL stamps its link a second ahead, and an image takes a moment to arrive
_DUE_WITHIN = 0.25  # seconds; a link that is further behind has stopped, and is not worth waiting for
_LOOPED = 0.2  # seconds; the network reorders messages by less, so a longer step back is a bag that starts again
_DEEPEST = 100

Pose = Sequence[float]  # x, y, z, then the quaternion's x, y, z, w


def _values(orientation: Any, position: Any) -> Pose:
    return position.x, position.y, position.z, orientation.x, orientation.y, orientation.z, orientation.w


def _matrix(pose: Pose) -> np.ndarray:
    return rigid(from_quaternion(*pose[3:]), np.array(pose[:3]))


def matrix_of(orientation: Any, position: Any) -> np.ndarray:
    return _matrix(_values(orientation, position))


@dataclass
class _Link:
    parent: str
    child: str
    is_static: bool
    stamps: list[float] = field(default_factory=list)
    poses: list[Pose] = field(default_factory=list)  # not as matrices, since most are never asked for

    def insert(self, stamp: float, pose: Pose) -> None:
        start, end = bisect.bisect_left(self.stamps, stamp), bisect.bisect(self.stamps, stamp)
        self.stamps[start:end], self.poses[start:end] = [stamp], [pose]
        if self.stamps[0] < stamp - 2 * _HISTORY:
            expired = bisect.bisect(self.stamps, stamp - _HISTORY)
            del self.stamps[:expired], self.poses[:expired]

    def at(self, stamp: float) -> np.ndarray:
        index = bisect.bisect(self.stamps, stamp)
        if index in (0, len(self.stamps)):
            return _matrix(self.poses[-1 if index else 0])
        before, after = map(_matrix, self.poses[index - 1 : index + 1])
        share = (stamp - self.stamps[index - 1]) / (self.stamps[index] - self.stamps[index - 1])
        turn = about_vector(share * rotation_vector(after[:3, :3] @ before[:3, :3].T))
        return rigid(turn @ before[:3, :3], before[:3, 3] + share * (after[:3, 3] - before[:3, 3]))

    def fault(self, stamp: float, tolerance: float) -> str:
        lead, index = self.stamps[-1] - stamp, bisect.bisect(self.stamps, stamp)
        if lead < -tolerance:
            cause = f"is {-lead:.1f} s older than the image, so it has stopped or the clocks differ"
        elif lead > _POST_DATING + tolerance:
            # tf2 would answer from its history, with a pose that trails by as much as the clocks differ.
            cause = f"is {lead:.1f} s ahead of the image, so the clocks differ or the images are that late"
        elif min(abs(one - stamp) for one in self.stamps[max(index - 1, 0) : index + 1]) > tolerance:
            cause = f"has a gap of over {tolerance:g} s around the image's stamp"
        else:
            return ""
        return f"TF from '{self.parent}' to '{self.child}' {cause}"


class Transforms:
    """A moving link is used only if it has a transform within `tolerance` seconds of the stamp."""

    def __init__(self, tolerance: float = DEFAULT_TOLERANCE) -> None:
        self._tolerance = tolerance
        self._links: dict[str, _Link] = {}

    def add(self, messages: Iterable[Any], is_static: bool) -> None:
        """Takes TransformStamped messages."""
        for one in messages:
            pose = _values(one.transform.rotation, one.transform.translation)
            self.put(one.header.frame_id, one.child_frame_id, seconds(one.header.stamp), pose, is_static)

    def put(self, parent: str, child: str, stamp: float, pose: Pose, is_static: bool = False) -> None:
        """As in tf2, a pose without a usable rotation is ignored."""
        if not (abs(math.hypot(*pose[3:]) - 1) < 0.1 and math.isfinite(sum(pose))):
            return
        parent, child = parent.lstrip("/"), child.lstrip("/")
        link = self._links.get(child)
        if not link and child.startswith("face_"):
            self._forget_faces(stamp)
        if is_static or not link or link.is_static or link.parent != parent or stamp < link.stamps[-1] - _LOOPED:
            link = self._links[child] = _Link(parent, child, is_static)
        link.insert(stamp, pose)

    def _forget_faces(self, now: float) -> None:
        """Their frames come and go, and would otherwise pile up."""
        for child, link in list(self._links.items()):
            if child.startswith(("face_", "gaze_")) and not link.is_static and abs(now - link.stamps[-1]) > _HISTORY:
                del self._links[child]

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        chain = [frame.lstrip("/")]
        while chain[-1] in self._links and len(chain) < _DEEPEST:
            chain.append(self._links[chain[-1]].parent)
        return chain

    def _path(self, target: str, source: str) -> list[list[_Link]]:
        """The links from each frame up to their common ancestor, or nothing if they have none."""
        chains = self.ancestry(target), self.ancestry(source)
        common = next((name for name in chains[0] if name in chains[1]), None)
        return [] if common is None else [[self._links[name] for name in one[: one.index(common)]] for one in chains]

    def _moving(self, target: str, source: str) -> list[_Link]:
        return [link for side in self._path(target, source) for link in side if not link.is_static]

    def newest(self, target: str, source: str) -> float:
        """The last stamp that all the moving links have reached, or 0 if there are none."""
        return min((link.stamps[-1] for link in self._moving(target, source)), default=0.0)

    def is_due(self, target: str, source: str, stamp: float) -> bool:
        """Whether a moving link has yet to report on this moment, and soon will."""
        newest = self.newest(target, source)
        return 0 < newest < stamp < newest + _DUE_WITHIN

    def fault(self, target: str, source: str, stamp: float) -> str:
        """Why `lookup` has no answer, if it has none."""
        if not self._path(target, source):
            return f"no TF links '{source}' and '{target}'"
        links = self._moving(target, source) if stamp else []
        return next(filter(None, (link.fault(stamp, self._tolerance) for link in links)), "")

    def lookup(self, target: str, source: str, stamp: float) -> np.ndarray | None:
        """The 4x4 matrix that takes points from `source` to `target`."""
        if self.fault(target, source, stamp):
            return None
        stamp, poses = stamp or self.newest(target, source), [np.eye(4), np.eye(4)]
        for side, links in enumerate(self._path(target, source)):
            for link in links:
                poses[side] = link.at(stamp) @ poses[side]
        return inverse(poses[0]) @ poses[1]
