"""One labelled colour image: the unit that every colour data set yields."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from hough_pose.errors import InputError
from hough_pose.geometry.face import (
    FACE_HEIGHT,
    FACING_CAMERA,
    JAW,
    LANDMARK_COUNT,
    MIRRORED_LANDMARKS,
    MIRRORED_POINTS,
    POINT_COUNT,
)
from hough_pose.geometry.face_fit import Placement, fit_mean_face

FACE_LABEL = np.dtype(
    [
        ("presence", "f4"),  # 1 for a face, 0 for a negative, and NaN where the labellers could not tell
        ("box", "f4", 4),
        ("face_centre", "f4", 2),
        ("size", "f4"),  # FACE_HEIGHT in pixels
        ("up", "f4", 2),  # known if landmarks placed the face, and not just a box
        ("points", "f4", (POINT_COUNT, 2)),
        ("point_weights", "f2", POINT_COUNT),  # less than 1 where they are model-labelled
        ("rotation", "f4", (3, 3)),  # with z along the ray through the face
        ("shape", "f2", (LANDMARK_COUNT, 3)),  # in the face frame
        ("pose_class", "f4"),
        ("seen", "f2", LANDMARK_COUNT),  # a teacher's chance that nothing in the photo covers each landmark
    ]
)
"""In the image's pixels. What a data set does not know is NaN."""

_BOX_ASPECT = 1.28
_OTHER_SIDE = np.array([1, -1, 1])


@dataclass
class Picture:
    image: np.ndarray  # RGB or grey; RGBA for a thing to cover faces with
    faces: np.ndarray  # of FACE_LABEL; a close-up is about its only one
    source: str
    is_complete: bool = False  # every face is labelled, so the rest is background
    relief: np.ndarray | None = None  # see `labelling.profiles`


def unlabelled_faces(count: int) -> np.ndarray:
    faces = np.empty(count, FACE_LABEL)
    faces[...] = np.nan
    faces["presence"], faces["point_weights"] = 1, 1
    return faces


def negative_at(face_centre: np.ndarray, size: float) -> np.ndarray:
    negative = unlabelled_faces(1)
    negative["presence"], negative["face_centre"], negative["size"] = 0, face_centre, size
    return negative


def is_on_a_face(face_centre: np.ndarray, size: float, faces: np.ndarray) -> bool:
    is_near = np.linalg.norm(faces["face_centre"] - face_centre, axis=1) < 0.6 * np.maximum(faces["size"], size)
    return bool((is_near & (np.abs(np.log(faces["size"] / size)) < math.log(2.5))).any())


def set_placement(face: np.void, placement: Placement) -> None:
    face["face_centre"], face["size"], face["up"] = (
        placement.face_centre,
        placement.scale * FACE_HEIGHT,
        placement.rotation[:2, 2],
    )


def placed(faces: np.ndarray) -> np.ndarray:
    """With a centre and a size for each, from its points or else from its box."""
    faces = faces.copy()
    for face in faces:
        if np.isfinite(face["points"][JAW.stop :, 0]).sum() >= 4 and np.isnan(face["size"]):
            start = face["rotation"] if np.isfinite(face["rotation"][0, 0]) else FACING_CAMERA
            set_placement(face, fit_mean_face(face["points"].astype(float), start))
    is_boxed, low, high = np.isnan(faces["size"]), faces["box"][:, :2], faces["box"][:, 2:]
    faces["face_centre"][is_boxed] = (low + high)[is_boxed] / 2
    faces["size"][is_boxed] = np.sqrt((high - low)[is_boxed].clip(1).prod(1) * _BOX_ASPECT)
    if np.isnan(faces["size"]).any():
        raise InputError("a face has no box, points or whole pose to say where it is")
    return faces


def moved(faces: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The labels of an image after a similarity transform, which may mirror it. Boxes are dropped."""
    faces, linear, shift = faces.copy(), matrix[:2, :2], matrix[:2, 2]
    area = linear[0, 0] * linear[1, 1] - linear[0, 1] * linear[1, 0]
    turn = np.eye(3)
    turn[:2, :2] = linear / math.sqrt(abs(area))
    faces["box"] = np.nan
    faces["face_centre"], faces["points"] = faces["face_centre"] @ linear.T + shift, faces["points"] @ linear.T + shift
    faces["size"] *= math.sqrt(abs(area))
    faces["up"], faces["rotation"] = faces["up"] @ turn[:2, :2].T, turn @ faces["rotation"]
    if area < 0:
        faces["rotation"] *= _OTHER_SIDE
        faces["shape"] = faces["shape"][:, MIRRORED_LANDMARKS] * _OTHER_SIDE
        for name in ("points", "point_weights"):
            faces[name] = faces[name][:, MIRRORED_POINTS]
        faces["pose_class"] *= -1
        faces["seen"] = faces["seen"][:, MIRRORED_LANDMARKS]
    return faces


def roll_of(face: np.void) -> float:
    """The roll of a window in which the face is upright."""
    x, y = face["up"].tolist()
    return math.atan2(x, -y) if math.isfinite(x) else 0.0
