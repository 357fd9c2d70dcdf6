"""Makes one head of what depth and colour each saw."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hough_pose.estimation.color_finder import on_one_ray
from hough_pose.estimation.depth_check import checked
from hough_pose.estimation.finder import Sight
from hough_pose.estimation.measurement import Measurement
from hough_pose.geometry.rotations import about_vector, rotation_vector

_SAME_HEAD_WITHIN = 0.11
_IRRECONCILABLE = np.radians(50)
# What the networks cannot know. For colour it is the extrinsics' error and the time between the shutters, and for depth
# how real heads differ from the synthetic ones that it learnt its uncertainty on.
_BETWEEN_CAMERAS = np.diag(np.repeat([0.012, np.radians(1)], 3) ** 2)
_REAL_HEADS = np.diag(np.repeat([0, np.radians(3.5)], 3) ** 2)


def fuse(
    by_depth: Sequence[Measurement], by_color: Sequence[Measurement], eye: np.ndarray, depth: Sight
) -> list[Measurement]:
    """Everything is in the depth camera's frame, where the colour camera lies at `eye`."""
    alone, heads = list(by_depth), []
    for face in by_color:
        ray = face.middle - eye
        partners = [index for index, one in enumerate(alone) if on_one_ray(one.middle - eye, ray, _SAME_HEAD_WITHIN)]
        if partners:
            heads.append(_joined(alone.pop(partners[0]), face, eye))
        elif real := checked(face, eye, depth):
            heads.append(real)
    return heads + alone


def _joined(depth: Measurement, color: Measurement, eye: np.ndarray) -> Measurement:
    turn = rotation_vector(color.rotation @ depth.rotation.T)
    if turn @ turn > _IRRECONCILABLE**2:
        # Far heads look alike from front and back in depth, and hair now and then passes for a face.
        if depth.logit > color.logit:
            return depth
        position = depth.middle + color.position - color.middle
        return color.reposed(position, color.rotation, eye)
    position, rotation, covariance = depth.position, depth.rotation, depth.covariance
    if depth.covariance is not None and color.covariance is not None:
        prior = depth.covariance + _REAL_HEADS
        gain = np.linalg.solve(prior + color.covariance + _BETWEEN_CAMERAS, prior).T
        step = gain @ np.concatenate([color.position - position, turn])
        position, rotation = position + step[:3], about_vector(step[3:]) @ rotation
        covariance = prior - gain @ prior
        covariance = (covariance + covariance.T) / 2
    better, worse = (depth, color) if depth.logit > color.logit else (color, depth)
    return color.reposed(position, rotation, eye)._replace(
        verdict=better.verdict + max(worse.logit, 0),
        support=better.support,
        covariance=covariance,
        handedness=(depth.handedness + color.handedness) / 2,
    )
