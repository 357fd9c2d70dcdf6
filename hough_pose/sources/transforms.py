"""A small TF buffer. tf2_ros is missing from pip's ROS and from machines that only read bags."""

from __future__ import annotations

import bisect
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hough_pose.geometry.rotations import about_vector, from_quaternion, inverse, rigid, rotation_vector
from hough_pose.sources.messages import seconds

_HISTORY = 5.0
_EXTRAPOLATION = 0.25  # seconds for which a movement is continued; a link that is silent for longer is taken as still
_DEEPEST = 100


@dataclass
class _Link:
    parent: str
    is_static: bool
    stamps: list[float] = field(default_factory=list)
    transforms: list[Any] = field(default_factory=list)  # as messages, since most are never asked for

    def at(self, stamp: float) -> np.ndarray:
        if len(self.stamps) == 1 or stamp > self.stamps[-1] + _EXTRAPOLATION:
            return matrix_of(self.transforms[-1].rotation, self.transforms[-1].translation)
        index = min(max(bisect.bisect(self.stamps, stamp), 1), len(self.stamps) - 1)
        before, after = (matrix_of(one.rotation, one.translation) for one in self.transforms[index - 1 : index + 1])
        share = min(max((stamp - self.stamps[index - 1]) / (self.stamps[index] - self.stamps[index - 1]), 0), 10)
        turn = about_vector(share * rotation_vector(after[:3, :3] @ before[:3, :3].T))
        return rigid(turn @ before[:3, :3], before[:3, 3] + share * (after[:3, 3] - before[:3, 3]))


def matrix_of(orientation: Any, position: Any) -> np.ndarray:
    rotation = from_quaternion(orientation.x, orientation.y, orientation.z, orientation.w)
    return rigid(rotation, np.array([position.x, position.y, position.z]))


class Transforms:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}
        self._pruned_at = 0.0

    def add(self, messages: Iterable[Any], is_static: bool) -> None:
        """Takes TransformStamped messages. As in tf2, one without a usable rotation is ignored."""
        for message in messages:
            turn, shift, stamp = (
                message.transform.rotation,
                message.transform.translation,
                seconds(message.header.stamp),
            )
            if not abs(math.hypot(turn.x, turn.y, turn.z, turn.w) - 1) < 0.1 or not math.isfinite(
                shift.x + shift.y + shift.z
            ):
                continue
            child, parent = message.child_frame_id.lstrip("/"), message.header.frame_id.lstrip("/")
            link = self._links.get(child)
            # A stamp well before the last one means that a bag has looped.
            if is_static or not link or link.is_static or link.parent != parent or stamp < link.stamps[-1] - 0.2:
                link = self._links[child] = _Link(parent, is_static)
            if not link.stamps or stamp > link.stamps[-1]:
                link.stamps.append(stamp)
                link.transforms.append(message.transform)
            if not is_static and abs(stamp - self._pruned_at) > _HISTORY:
                self._prune(stamp)

    def _prune(self, now: float) -> None:
        """Frames such as face_<id> come and go, and would otherwise pile up."""
        self._pruned_at = now
        for child, link in list(self._links.items()):
            start = min(bisect.bisect(link.stamps, link.stamps[-1] - _HISTORY), len(link.stamps) - 1)
            del link.stamps[:start], link.transforms[:start]
            if child.startswith(("face_", "gaze_")) and not link.is_static and link.stamps[-1] < now - _HISTORY:
                del self._links[child]

    def _path(self, target: str, source: str) -> tuple[list[_Link], list[_Link]] | None:
        """The links from each frame up to their common ancestor."""
        chains = []
        for name in (target.lstrip("/"), source.lstrip("/")):
            chain = [name]
            while chain[-1] in self._links and len(chain) < _DEEPEST:
                chain.append(self._links[chain[-1]].parent)
            chains.append(chain)
        common = next((name for name in chains[0] if name in chains[1]), None)
        if common is None:
            return None
        from_target, from_source = ([self._links[name] for name in chain[: chain.index(common)]] for chain in chains)
        return from_target, from_source

    def is_due(self, target: str, source: str, stamp: float) -> bool:
        """Whether a moving link has yet to report on this moment, and soon will."""
        links = [link for side in self._path(target, source) or () for link in side if not link.is_static]
        return any(link.stamps[-1] < stamp < link.stamps[-1] + _EXTRAPOLATION for link in links)

    def lookup(self, target: str, source: str, stamp: float) -> np.ndarray | None:
        """The 4x4 matrix that takes points from `source` to `target`, or None if the two are not linked."""
        if not (path := self._path(target, source)):
            return None
        poses = [np.eye(4), np.eye(4)]
        for side, links in enumerate(path):
            for link in links:
                poses[side] = link.at(stamp) @ poses[side]
        return inverse(poses[0]) @ poses[1]
