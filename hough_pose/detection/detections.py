"""What the networks make of a frame's heads, as arrays with a row for each head."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hough_pose.detection.proposal import Proposal
from hough_pose.geometry.face import (
    FACE_CENTRE,
    INNER_FACE,
    JAW,
    LANDMARK_COUNT,
    NEAREST_TO_LFW,
    OUTWARDS,
    POSE_CLASSES,
    SKULL_CENTRE,
)
from hough_pose.geometry.rotations import halfway, transformed, turned_covariance

SHAPE = slice(0, LANDMARK_COUNT)
OUTLINE = slice(SHAPE.stop, SHAPE.stop + JAW.stop)
LFW_POINTS = slice(OUTLINE.stop, OUTLINE.stop + len(NEAREST_TO_LFW))
"""The parts of `points`: the landmarks, where the jaw appears to end in colour, and the paper's ten points."""

IMAGE_POINTS = np.r_[OUTLINE, JAW.stop : LANDMARK_COUNT, LFW_POINTS]
"""Those that colour sees, in the order of MEAN_POINTS."""

UNCOVERED = 0.7
"""What `uncovered` exceeds for a face in colour with nothing before it."""

_FACING = 0.15  # the cosine between a landmark's outward direction and the camera's
_SHAPES = {
    "refine_logit": (), "search_logit": (), "position": (3,), "rotation": (3, 3), "covariance": (6, 6),
    "points": (LFW_POINTS.stop, 3), "landmark_confidence": (LANDMARK_COUNT,), "class_chances": (len(POSE_CLASSES),),
}  # fmt: skip
_ENDS = dict(zip(_SHAPES, np.cumsum([math.prod(shape) for shape in _SHAPES.values()]).tolist(), strict=True))
_WIDTH = max(_ENDS.values())
_TO_FACE = FACE_CENTRE - SKULL_CENTRE


class _Column:
    """A view of some columns of the table."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._shape = (-1, *_SHAPES[name])
        self._columns = np.s_[:, _ENDS[name] - math.prod(_SHAPES[name]) : _ENDS[name]]

    def __get__(self, detections: Detections, owner: type | None = None) -> np.ndarray:
        return detections.table[self._columns].reshape(self._shape)

    def __set__(self, detections: Detections, values: Any) -> None:
        self.__get__(detections)[...] = values


class Detections:
    """Poses are in a camera's frame, and `points` in each head's own. What was not measured is NaN.

    The fields are views of one table, so that choosing, joining or averaging rows is a single operation.
    """

    refine_logit = _Column()  # the refine network's log-odds that this is a head
    search_logit = _Column()  # and the search's
    position = _Column()
    rotation = _Column()
    covariance = _Column()
    points = _Column()
    landmark_confidence = _Column()
    class_chances = _Column()  # of POSE_CLASSES

    def __init__(self, table: np.ndarray) -> None:
        self.table = table

    @classmethod
    def of(cls, count: int, **fields: Any) -> Detections:
        detections = cls(np.full((count, _WIDTH), np.nan))
        for name, values in fields.items():
            if values is not None:
                vars(cls)[name].__set__(detections, values)
        return detections

    @classmethod
    def joined(cls, parts: Sequence[Detections]) -> Detections:
        filled = [part for part in parts if len(part)]
        return filled[0] if len(filled) == 1 else cls(np.concatenate([part.table for part in (*filled, NOBODY)]))

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: int | slice | Sequence[int] | np.ndarray) -> Detections:
        """A copy. One row is a Detections too."""
        return Detections(self.table[[rows] if isinstance(rows, int) else rows].copy())

    def __setitem__(self, rows: Sequence[int] | np.ndarray, other: Detections) -> None:
        self.table[rows] = other.table

    def copy(self) -> Detections:
        return Detections(self.table.copy())

    @property
    def logit(self) -> np.ndarray:
        return self.refine_logit + self.search_logit

    @property
    def score(self) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(self.logit / 2)

    @property
    def skull_centre(self) -> np.ndarray:
        return self.position + self.rotation @ SKULL_CENTRE

    @property
    def face_centre(self) -> np.ndarray:
        return self.position + self.rotation @ FACE_CENTRE

    @property
    def uncovered(self) -> np.ndarray:
        """The mean confidence of the inner landmarks on the sides of the face that a camera at the origin can see."""
        to_camera = -(self.position[:, None] @ self.rotation)[:, 0] / np.linalg.norm(self.position, axis=1)[:, None]
        is_facing = to_camera @ OUTWARDS[INNER_FACE].T > _FACING
        return (self.landmark_confidence[:, INNER_FACE] * is_facing).sum(1) / np.maximum(is_facing.sum(1), 1)

    def proposals(self) -> list[Proposal]:
        rotation = self.rotation
        return list(map(Proposal, self.skull_centre, rotation[..., 2], self.search_logit.tolist(), rotation @ _TO_FACE))

    def moved(self, transform: np.ndarray | None) -> Detections:
        if transform is None or not len(self):
            return self
        moved, turn = self.copy(), transform[:3, :3]
        moved.position, moved.rotation = transformed(self.position, transform), turn @ self.rotation
        moved.covariance = turned_covariance(self.covariance, turn)
        return moved

    def averaged_with(self, other: Detections) -> Detections:
        """For two passes over the same pixels. Their errors are mostly shared, so the covariance does not shrink."""
        mean = Detections((self.table + other.table) / 2)
        mean.rotation = np.reshape(list(map(halfway, self.rotation, other.rotation)), (-1, 3, 3))
        return mean

    def nearest_on_rays(self, rays: np.ndarray, camera_origin: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The places on each head's rays from a camera that lie nearest to its `points`, both in the face frame."""
        rays, origin = rays @ self.rotation, (camera_origin - self.position)[:, None] @ self.rotation
        along = np.einsum("nij,nij->ni", points - origin, rays) / np.einsum("nij,nij->ni", rays, rays)
        return origin + rays * along[..., None]

    def reposed(self, position: np.ndarray, rotation: np.ndarray, camera_origin: np.ndarray) -> Detections:
        """At better poses, with the points that a colour camera saw still on their pixels."""
        moved, seen = self.copy(), self.points[:, IMAGE_POINTS]
        moved.position, moved.rotation = position, rotation
        rays = seen @ self.rotation.swapaxes(1, 2) + (self.position - camera_origin)[:, None]
        moved.points[:, IMAGE_POINTS] = moved.nearest_on_rays(rays, camera_origin, seen)
        return moved


NOBODY = Detections.of(0)
