"""What a head looks like, for the tracker to know someone again by. It is no part of any result."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from hough_pose.backends.runner import Runner
from hough_pose.detection.detections import OUTLINE, UNCOVERED, Detections
from hough_pose.frame import Frame
from hough_pose.geometry.color_crop import ColorCrop
from hough_pose.geometry.face import INNER_FACE
from hough_pose.models.tuning import AppearanceTuning

# Metres RMS between two measurements of a face's landmarks. Two of 1,000 pairs of rendered strangers at 1 m are closer.
_SAME_SHAPE = 0.0005
_SHAPE_RANGE, _SHAPE_FACING = 1.5, math.cos(math.radians(35))  # beyond these, every face measures as the mean one
_LEAST_SEEN = 0.25  # of a face that is not covered
_HEAD_REACH = np.array([(-0.11, -0.12, 0), (0.11, 0.08, 0)])  # metres from the face's centre, to the hair and the chin


class View(NamedTuple):
    """Scaled so that two of one kind which lie within 1 of each other are clearly of one person."""

    vector: np.ndarray
    is_shape: bool = False  # from depth, which tells too little to go by without the place
    stranger_beyond: float = math.inf  # how far from another it is plainly of someone else
    is_covered: bool = False  # by some thing
    is_cut: bool = False  # by the image's edge

    @property
    def is_clear(self) -> bool:
        return not (self.is_covered or self.is_cut)


class AppearanceReader:
    def __init__(self, network: Runner, **settings: Any) -> None:
        self._network, self._tuning = network, AppearanceTuning(**settings)

    def __call__(self, frame: Frame, found: Detections) -> list[View | None]:
        """For those of the heads whose faces colour saw."""
        assert frame.color is not None
        tuning, seen = self._tuning, found.uncovered
        views: list[View | None] = [None] * len(found)
        if not len(rows := np.flatnonzero(np.isfinite(found.points[:, OUTLINE.start, 0]) & (seen > _LEAST_SEEN))):
            return views
        faces, camera = found[rows].moved(frame.color_from_results), frame.image_camera()
        crops = map(ColorCrop.around, faces.face_centre, faces.rotation[..., 2])
        images = [crop.sample_color(frame.color, camera, int(tuning.crop_side), tuning.crop_pitch) for crop in crops]
        corners = camera.project(faces.face_centre[:, None] + _HEAD_REACH)
        is_inside = ((corners > 0) & (corners < (camera.width, camera.height))).all((1, 2)).tolist()
        vectors = self._network(image=np.array(images))["appearance"] / tuning.same_within
        for row, vector, inside in zip(rows, vectors, is_inside, strict=True):
            beyond = tuning.stranger_beyond / tuning.same_within
            views[row] = View(vector, False, beyond, is_covered=inside and seen[row] < UNCOVERED, is_cut=not inside)
        return views


def shape_views(found: Detections) -> list[View | None]:
    """The size and shape of each face that is near a depth camera and faces it."""
    ranges = np.linalg.norm(found.position, axis=1)
    is_plain = (ranges < _SHAPE_RANGE) & (-(found.rotation[..., 0] * found.position).sum(1) > _SHAPE_FACING * ranges)
    return [
        View(shape.ravel() / (_SAME_SHAPE * math.sqrt(shape.size)), True)
        if plain and np.isfinite(shape).all()
        else None
        for shape, plain in zip(found.points[:, INNER_FACE], is_plain, strict=True)
    ]
