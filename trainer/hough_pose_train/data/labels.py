"""One head's labels in a labels.jsonl, and the checks that keep impossible ones out of training."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from hough_pose import Head
from hough_pose.errors import InputError
from hough_pose.geometry.face import LANDMARK_COUNT, POSE_CLASSES
from hough_pose.outputs.tables import DERIVED

Labels = dict[str, np.ndarray]

_SHAPES = {
    "position": (3,), "rotation": (3, 3), "quaternion": (4,), "landmarks": (-1, 3),
    "pixels": (-1, 2), "lfw_points": (10, 2), "box": (4,), "pose_class": (),
}  # fmt: skip
_POINTS = ("landmarks", "pixels", "lfw_points")  # in which a point that is not known may be null
_UNUSED = {field.name for field in fields(Head)} | set(DERIVED)  # what else `estimate` writes
_FARTHEST = 20.0  # metres
_WIDEST_FACE = 0.3  # metres from the face frame's origin to any landmark; twice an adult's
_ROUNDING = 0.02  # of a rotation typed with two decimals


def read_labels(head: dict[str, Any]) -> Labels:
    if unknown := set(head) - _UNUSED - set(_SHAPES):
        raise InputError(f"a head has no label {', '.join(sorted(unknown))}; there are {', '.join(_SHAPES)}")
    labels = {
        name: np.array(head[name], float).reshape(_SHAPES[name]) for name in _SHAPES if head.get(name) is not None
    }
    for name, values in labels.items():
        if np.isinf(values).any() or (name not in _POINTS and np.isnan(values).any()):
            raise InputError(f"{name} must be finite numbers, and not {head[name]}")
    if "quaternion" in labels:
        if abs(np.linalg.norm(labels["quaternion"]) - 1) > _ROUNDING:
            raise InputError(f"a quaternion has length 1, and {head['quaternion']} does not")
        labels["rotation"] = Rotation.from_quat(labels["quaternion"]).as_matrix()
    _check_pose(labels)
    _check_points(labels)
    return labels


def _check_pose(labels: Labels) -> None:
    if "position" in labels and not 0 < labels["position"][2] < _FARTHEST:
        raise InputError(f"a position is in metres, before the camera, and not {labels['position']}")
    if (turn := labels.get("rotation")) is not None and not (
        np.allclose(turn @ turn.T, np.eye(3), atol=_ROUNDING) and np.linalg.det(turn) > 0
    ):
        raise InputError(f"a rotation's columns are right-handed unit vectors at right angles, and not {turn.tolist()}")
    if "pose_class" in labels and labels["pose_class"] not in POSE_CLASSES:
        raise InputError(f"pose_class is one of {POSE_CLASSES}, and not {labels['pose_class']:g}")


def _check_points(labels: Labels) -> None:
    if any(len(labels[name]) not in (68, LANDMARK_COUNT) for name in ("landmarks", "pixels") if name in labels):
        raise InputError("landmarks and pixels have 68 or 70 rows")
    if "box" in labels and not (labels["box"][2:] > labels["box"][:2]).all():
        raise InputError(
            f"a box is x0, y0, x1, y1, with the second corner the larger, and not {labels['box'].tolist()}"
        )
    if "landmarks" in labels:
        known = labels["landmarks"][np.isfinite(labels["landmarks"]).all(1)]
        if (np.linalg.norm(known - labels.get("position", known[:1]), axis=1) > _WIDEST_FACE).any():
            raise InputError(f"landmarks are in metres, in the camera's frame, within {_WIDEST_FACE} m of the position")
