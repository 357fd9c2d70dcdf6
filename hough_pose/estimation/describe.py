"""Turns a measured pose and shape into the Head that users get."""

from __future__ import annotations

import math

import numpy as np

from hough_pose.estimation.measurement import Measurement
from hough_pose.frame import Frame
from hough_pose.geometry.face import LANDMARK_COUNT, MEAN_LANDMARKS
from hough_pose.head import Head

_HAIRLINE = np.array([(-0.012, 0, 0.07), (-0.04, -0.055, 0.055), (-0.04, 0.055, 0.055)])
_FACE_TURNED_AWAY = math.cos(math.radians(100))
_INNER_FACE = slice(27, LANDMARK_COUNT)
_LEAST_CONFIDENCE = 0.15  # a profile shows half of the landmarks, and a mask hides two thirds


def describe(frame: Frame, found: Measurement) -> Head:
    has_shape, confidence = found.shape is not None, found.landmark_confidence
    points = np.concatenate([MEAN_LANDMARKS if found.shape is None else found.shape, _HAIRLINE]) @ found.rotation.T
    points += found.position
    pixels, camera = frame.to_pixels(points), frame.image_camera()
    corners = np.concatenate([pixels.min(0), pixels.max(0)])
    facing = -(found.rotation[:, 0] @ found.position) / math.sqrt(found.position @ found.position)
    is_uncovered = confidence is None or confidence[_INNER_FACE].mean() > _LEAST_CONFIDENCE
    return Head(
        score=found.score,
        position=found.position,
        rotation=found.rotation,
        box=np.minimum(np.maximum(corners, 0), (camera.width - 1, camera.height - 1) * 2),
        face_visible=bool(facing > _FACE_TURNED_AWAY and is_uncovered),
        covariance=found.covariance,
        landmarks=points[:LANDMARK_COUNT] if has_shape else None,
        pixels=pixels[:LANDMARK_COUNT] if has_shape else None,
        landmark_confidence=None if confidence is None else confidence.astype(float),
    )
