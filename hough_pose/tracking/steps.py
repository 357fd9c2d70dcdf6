"""Steps between one head's detections, with a row for the position, the rotation and each point."""

from __future__ import annotations

import numpy as np

from hough_pose.detection.detections import LFW_POINTS, OUTLINE, SHAPE, Detections
from hough_pose.geometry.rotations import about_vector, rotation_vector

STEP_SHAPE = (2 + LFW_POINTS.stop, 3)


def step_between(start: Detections, end: Detections) -> np.ndarray:
    turn = rotation_vector(end.rotation[0] @ start.rotation[0].T)
    return np.concatenate([end.position - start.position, turn[None], end.points[0] - start.points[0]])


def stepped(start: Detections, step: np.ndarray, others_from: Detections | None = None) -> Detections:
    """The scores, covariance and confidences are those of `others_from`, or else of `start`."""
    end = (start if others_from is None else others_from).copy()
    end.position, end.points = start.position + step[0], start.points + step[2:]
    end.rotation = about_vector(step[1]) @ start.rotation
    return end


def measured_parts(found: Detections) -> list[bool]:
    """It changes when a modality drops out, and steps across that mean nothing."""
    points = found.points[0]
    return [value == value for value in (points.item(part.start, 0) for part in (SHAPE, OUTLINE, LFW_POINTS))]
