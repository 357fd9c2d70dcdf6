"""One labelled colour image: the unit that every colour data set yields."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from hough_pose.geometry.face import (
    FACE_HEIGHT,
    FACING_CAMERA,
    LANDMARK_COUNT,
    MIRRORED_LANDMARKS,
    MIRRORED_POINTS,
    POINT_COUNT,
)
from hough_pose.geometry.face_fit import Placement, fit_mean_face

FACE_LABEL = np.dtype(
    [
        ("presence", "f4"),  # 1 for a face, 0 for a decoy, and NaN where the labellers could not tell
        ("box", "f4", 4),
        ("anchor", "f4", 2),
        ("size", "f4"),  # FACE_HEIGHT in pixels
        ("up", "f4", 2),  # known if landmarks placed the face, and not just a box
        ("points", "f4", (POINT_COUNT, 2)),
        ("point_weights", "f2", POINT_COUNT),  # less than 1 where they are model-labelled
        ("rotation", "f4", (3, 3)),  # with z along the ray through the face
        ("shape", "f2", (LANDMARK_COUNT, 3)),  # in the face frame
        ("pose_class", "f4"),
    ]
)
"""In the image's pixels. What a data set does not know is NaN."""

_BOX_ASPECT = 1.28
_OTHER_SIDE = np.array([1, -1, 1])


@dataclass
class Picture:
    image: np.ndarray  # RGB or grey
    faces: np.ndarray  # of FACE_LABEL; a close-up is about its only one
    source: str
    is_complete: bool = False  # every face is labelled, so the rest is background
    relief: np.ndarray | None = None  # see `labelling.profiles`


def unlabelled_faces(count: int) -> np.ndarray:
    faces = np.empty(count, FACE_LABEL)
    faces[...] = np.nan
    faces["presence"], faces["point_weights"] = 1, 1
    return faces


def set_placement(face: np.void, placement: Placement) -> None:
    face["anchor"], face["size"], face["up"] = placement.anchor, placement.scale * FACE_HEIGHT, placement.rotation[:2, 2]


def placed(faces: np.ndarray) -> np.ndarray:
    """With an anchor and a size for each, from its points or else from its box."""
    faces = faces.copy()
    low, high = faces["box"][:, :2], faces["box"][:, 2:]
    faces["anchor"], faces["size"] = (low + high) / 2, np.sqrt((high - low).clip(1).prod(1) * _BOX_ASPECT)
    for face in faces:
        if np.isfinite(face["points"][17:, 0]).sum() >= 4:
            start = face["rotation"] if np.isfinite(face["rotation"][0, 0]) else FACING_CAMERA
            set_placement(face, fit_mean_face(face["points"].astype(float), start))
    return faces


def moved(faces: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The labels of an image after a similarity transform, which may mirror it. Boxes are dropped."""
    faces, linear, shift = faces.copy(), matrix[:2, :2], matrix[:2, 2]
    area = linear[0, 0] * linear[1, 1] - linear[0, 1] * linear[1, 0]
    turn = np.eye(3)
    turn[:2, :2] = linear / math.sqrt(abs(area))
    faces["box"] = np.nan
    faces["anchor"], faces["points"] = faces["anchor"] @ linear.T + shift, faces["points"] @ linear.T + shift
    faces["size"] *= math.sqrt(abs(area))
    faces["up"], faces["rotation"] = faces["up"] @ turn[:2, :2].T, turn @ faces["rotation"]
    if area < 0:
        faces["rotation"] *= _OTHER_SIDE
        faces["shape"] = faces["shape"][:, MIRRORED_LANDMARKS] * _OTHER_SIDE
        for name in ("points", "point_weights"):
            faces[name] = faces[name][:, MIRRORED_POINTS]
        faces["pose_class"] *= -1
    return faces


def window(middle: np.ndarray, step: float, roll: float, side: int, mirrored: bool = False) -> np.ndarray:
    """The 3x3 matrix from a square's pixels to an image's, for `warp`. Its pixels are `step` of the image's apart."""
    cos, sin, sense = step * math.cos(roll), step * math.sin(roll), -1 if mirrored else 1
    matrix = np.array([[cos * sense, -sin, 0], [sin * sense, cos, 0], [0, 0, 1]])
    matrix[:2, 2] = middle - matrix[:2, :2].sum(1) * (side - 1) / 2
    return matrix


def roll_of(face: np.void) -> float:
    """The roll of a `window` in which the face is upright."""
    x, y = face["up"].tolist()
    return math.atan2(x, -y) if math.isfinite(x) else 0.0
