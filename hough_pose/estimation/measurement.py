"""What the networks make of one head."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from hough_pose.estimation.candidate import Candidate
from hough_pose.geometry.face import ANCHOR, JAW, LANDMARK_COUNT, MIDDLE
from hough_pose.geometry.rotations import halfway, transformed, turned_covariance


class Measurement(NamedTuple):
    """A head's pose in a camera's frame, and its points in its own."""

    verdict: float  # the refine network's log-odds that this is a head
    support: float  # and the search's
    position: np.ndarray
    rotation: np.ndarray
    covariance: np.ndarray | None = None
    shape: np.ndarray | None = None
    landmark_confidence: np.ndarray | None = None
    outline: np.ndarray | None = None  # where the jaw appears to end, from colour
    lfw_points: np.ndarray | None = None
    class_chances: np.ndarray | None = None  # of POSE_CLASSES
    handedness: float = 0.0  # 1 from a plain crop, -1 from a mirrored one, 0 from both

    @property
    def logit(self) -> float:
        return self.verdict + self.support

    @property
    def score(self) -> float:
        return 0.5 + 0.5 * math.tanh(self.logit / 2)

    @property
    def middle(self) -> np.ndarray:
        return self.position + self.rotation @ MIDDLE

    @property
    def anchor(self) -> np.ndarray:
        return self.position + self.rotation @ ANCHOR

    def as_candidate(self) -> Candidate:
        return Candidate(self.middle, self.rotation[:, 2], self.support, self.rotation @ (ANCHOR - MIDDLE))

    def moved(self, transform: np.ndarray | None) -> Measurement:
        if transform is None:
            return self
        turn = transform[:3, :3]
        return self._replace(
            position=transformed(self.position, transform),
            rotation=turn @ self.rotation,
            covariance=turned_covariance(self.covariance, turn),
        )

    def averaged_with(self, other: Measurement) -> Measurement:
        """For two looks at the same pixels. Their errors are mostly shared, so the covariance does not shrink."""
        pairs: Any = zip(self, other, strict=True)
        mean = Measurement._make(ours if ours is None else (ours + theirs) / 2 for ours, theirs in pairs)
        return mean._replace(rotation=halfway(self.rotation, other.rotation))

    def seen_along(self, rays: np.ndarray, eye: np.ndarray, depths_from: np.ndarray) -> np.ndarray:
        """The points on rays from `eye` that lie nearest to the face-frame points `depths_from`, in the face frame."""
        rays, eye = rays @ self.rotation, (eye - self.position) @ self.rotation
        return (
            eye + rays * (np.einsum("ij,ij->i", depths_from - eye, rays) / np.einsum("ij,ij->i", rays, rays))[:, None]
        )

    def reposed(self, position: np.ndarray, rotation: np.ndarray, eye: np.ndarray) -> Measurement:
        """At a better pose, with the points that a colour camera at `eye` saw still on their pixels."""
        moved = self._replace(position=position, rotation=rotation)
        if self.lfw_points is None:
            return moved
        if self.shape is None or self.outline is None:
            points = self.lfw_points
        else:
            points = np.concatenate([self.outline, self.shape[JAW.stop :], self.lfw_points])
        points = moved.seen_along(points @ self.rotation.T + (self.position - eye), eye, points)
        return moved.with_points(self.shape, points)

    def with_points(self, shape: np.ndarray | None, points: np.ndarray) -> Measurement:
        """`points` are what colour saw, as in MEAN_POINTS. Only the jaw comes from `shape`."""
        if shape is None:
            return self._replace(lfw_points=points)
        shape = np.concatenate([shape[JAW], points[JAW.stop : LANDMARK_COUNT]])
        return self._replace(shape=shape, outline=points[JAW], lfw_points=points[LANDMARK_COUNT:])
