"""Close-ups of real faces that are turned or tilted, labelled by an earlier model, since the sets have few."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from hough_pose import Camera, Estimator, Frame, Head
from hough_pose.geometry.face import ANCHOR, LANDMARK_COUNT
from hough_pose.geometry.face_fit import Placement
from hough_pose.geometry.resample import warp, window
from hough_pose.geometry.rotations import angle_between
from hough_pose_train.data.picture import Picture, moved, set_placement
from hough_pose_train.labelling.cuts import CLOSE_UP_SIDE, CLOSE_UP_SIZE, close_up
from hough_pose_train.labelling.face_model import FaceModel
from hough_pose_train.labelling.labeller import fit_face

_SMALLEST_FACE = 30
_LEAST_TURN, _MOST_DOUBT = np.radians(30), np.radians(9)
_LEAST_SCORE, _POINT_WEIGHT = 0.9, 0.15
_MIDDLE = (CLOSE_UP_SIDE - 1) / 2
_CAMERA = Camera(5000, 5000, _MIDDLE, _MIDDLE, CLOSE_UP_SIDE, CLOSE_UP_SIDE)  # so long a lens has no perspective


def _anchor(head: Head) -> np.ndarray:
    return head.position + head.rotation @ ANCHOR


def _central_head(estimator: Estimator, image: np.ndarray) -> Head | None:
    for head in estimator.estimate(Frame(color=image, color_camera=_CAMERA)):
        if head.score > _LEAST_SCORE and np.linalg.norm(_CAMERA.project(_anchor(head)) - _MIDDLE) < CLOSE_UP_SIZE / 4:
            return head
    return None


def turned_faces(picture: Picture, estimator: Estimator, model: FaceModel) -> Iterator[Picture]:
    """A label is kept only if the model repeats it on a smaller, rolled copy."""
    to_plain = window(np.full(2, _MIDDLE), 1.3, 0.25, CLOSE_UP_SIDE)
    for index in np.flatnonzero((picture.faces["presence"] == 1) & (picture.faces["size"] >= _SMALLEST_FACE)):
        plain = close_up(picture.image, picture.faces[[index]], "turned")
        head, face = _central_head(estimator, plain.image), plain.faces[0]
        if not head or head.pixels is None or np.arccos(-head.rotation[2, 0]) < _LEAST_TURN:
            continue
        anchor = _anchor(head)
        set_placement(face, Placement(head.rotation, _CAMERA.project(anchor), _CAMERA.fx / anchor[2]))
        face["rotation"], face["points"][:LANDMARK_COUNT] = head.rotation, head.pixels
        face["point_weights"] = _POINT_WEIGHT
        again = _central_head(estimator, warp(plain.image, to_plain, CLOSE_UP_SIDE))
        expected = moved(plain.faces, np.linalg.inv(to_plain))[0]["rotation"]
        if again and angle_between(again.rotation, expected) < _MOST_DOUBT:
            upright = close_up(plain.image, plain.faces, plain.source)
            fit_face(upright, np.full(68, np.nan), model)
            yield upright
