"""Places the mean face on points in an image, as seen from far away."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hough_pose.geometry.face import FACE_CENTRE, FACING_CAMERA, JAW, MEAN_POINTS


class Placement(NamedTuple):
    rotation: np.ndarray  # in the image's axes, with z along the ray through the face
    face_centre: np.ndarray
    scale: float  # image units a metre


def fit_mean_face(points: np.ndarray, start: np.ndarray = FACING_CAMERA, steps: int = 30) -> Placement:
    """`points` follow MEAN_POINTS, with NaN for those that are not known. Few steps stay near the start."""
    is_used = np.isfinite(points[:, 0])
    is_used[JAW] = False  # the outline slides over the face as it turns
    seen, model = points[is_used], MEAN_POINTS[is_used]
    seen_middle, model_middle = seen.mean(0), model.mean(0)
    seen, model = seen - seen_middle, model - model_middle
    rotation, scale = start, float(np.sqrt((seen**2).sum() / (model**2).sum()))
    for _ in range(steps):  # each step borrows the missing depths from the last fit
        left, sizes, right = np.linalg.svd(np.column_stack([seen, scale * model @ rotation[2]]).T @ model)
        signs = np.array([1, 1, np.linalg.det(left @ right)])
        rotation, scale = left * signs @ right, float(sizes @ signs / (model**2).sum())
    return Placement(rotation, seen_middle + scale * rotation[:2] @ (FACE_CENTRE - model_middle), scale)
