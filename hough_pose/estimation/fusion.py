"""Makes one head of what depth and colour each saw."""

from __future__ import annotations

import numpy as np

from hough_pose.detection.color import on_one_ray
from hough_pose.detection.detections import Detections
from hough_pose.detection.detector import CameraImage
from hough_pose.estimation.depth_check import checked
from hough_pose.geometry.rotations import about_vector, rotation_vector

_SAME_HEAD_WITHIN = 0.11  # metres across the ray; a little over a skull's radius
_IRRECONCILABLE = np.radians(50)  # so far apart, one of the two is wrong and their mean is too
# What the networks cannot know: the extrinsics' error and the time between the shutters, in metres and radians.
_BETWEEN_CAMERAS = np.diag(np.repeat([0.012, np.radians(1)], 3) ** 2)
_ROTATIONS = np.diag([0, 0, 0, 1.0, 1, 1])


def fuse(
    by_depth: Detections, by_color: Detections, camera_origin: np.ndarray, depth: CameraImage, depth_error: float
) -> Detections:
    """Everything is in the depth camera's frame, where the colour camera lies at `camera_origin`.

    `depth_error` is the radians of error that depth's covariance leaves out.
    """
    rays, depth_rays = by_color.skull_centre - camera_origin, by_depth.skull_centre - camera_origin
    alone, heads = list(range(len(by_depth))), []
    for row, is_same in enumerate(on_one_ray(rays, depth_rays, _SAME_HEAD_WITHIN).tolist()):
        partner = next((index for index in alone if is_same[index]), None)
        if partner is None:
            heads.append(checked(by_color[row], camera_origin, depth))
        else:
            alone.remove(partner)
            heads.append(_joined(by_depth[partner], by_color[row], camera_origin, depth_error))
    return Detections.joined([*heads, by_depth[alone]])


def _joined(depth: Detections, color: Detections, camera_origin: np.ndarray, depth_error: float) -> Detections:
    """Of one head."""
    position, rotation, covariance = depth.position[0], depth.rotation[0], depth.covariance[0]
    turn = rotation_vector(color.rotation[0] @ rotation.T)
    better, worse = (depth, color) if depth.logit[0] > color.logit[0] else (color, depth)
    if turn @ turn > _IRRECONCILABLE**2:
        # Far heads look alike from front and back in depth, and hair now and then passes for a face.
        if better is depth:
            return depth
        return color.reposed(depth.skull_centre + color.position - color.skull_centre, color.rotation, camera_origin)
    if np.isfinite(covariance[0, 0] + color.covariance[0, 0, 0]):
        prior = covariance + _ROTATIONS * depth_error**2
        gain = np.linalg.solve(prior + color.covariance[0] + _BETWEEN_CAMERAS, prior).T
        step = gain @ np.concatenate([color.position[0] - position, turn])
        position, rotation = position + step[:3], about_vector(step[3:]) @ rotation
        covariance = prior - gain @ prior
        covariance = (covariance + covariance.T) / 2
    joined = color.reposed(position, rotation, camera_origin)
    # Two modalities that agree are independent evidence, but one that doubts takes nothing from the other.
    joined.refine_logit, joined.search_logit = better.refine_logit + max(worse.logit[0], 0), better.search_logit
    joined.covariance = covariance
    return joined
