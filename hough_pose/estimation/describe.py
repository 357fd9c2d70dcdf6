"""Turns a measured pose and shape into the Head that users get."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from hough_pose.estimation.measurement import Measurement
from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.face import JAW, LANDMARK_COUNT, MEAN_LANDMARKS, POSE_CLASSES
from hough_pose.geometry.rotations import transformed
from hough_pose.head import Head

_HAIRLINE = np.array([(-0.012, 0, 0.07), (-0.04, -0.055, 0.055), (-0.04, 0.055, 0.055)])
_FACE_TURNED_AWAY = math.cos(math.radians(100))
_INNER_FACE = slice(27, LANDMARK_COUNT)
_LEAST_CONFIDENCE = 0.15  # a profile shows half of the landmarks, and a mask hides two thirds
_FOCAL_SPREAD = 0.25  # of cameras, about the assumed one
_NO_POINTS = np.empty((0, 3))


def describe(frame: Frame, found: Measurement) -> Head:
    shape, confidence, position = found.shape, found.landmark_confidence, found.position
    parts = [MEAN_LANDMARKS if shape is None else shape, _HAIRLINE, found.outline, found.lfw_points]
    points = np.concatenate([_NO_POINTS if part is None else part for part in parts]) @ found.rotation.T
    points += position
    pixels, boxed = frame.to_pixels(points), LANDMARK_COUNT + len(_HAIRLINE)
    if found.outline is not None:
        pixels[JAW] = pixels[boxed:][JAW]
    facing = -(found.rotation[:, 0] @ position) / math.sqrt(position @ position)
    is_uncovered = confidence is None or confidence[_INNER_FACE].sum() > _LEAST_CONFIDENCE * (LANDMARK_COUNT - 27)
    return Head(
        score=found.score,
        position=position.copy(),  # the tracker keeps its own
        rotation=found.rotation.copy(),
        box=_box(pixels[:boxed], frame.image_camera()),
        face_visible=bool(facing > _FACE_TURNED_AWAY and is_uncovered),
        covariance=found.covariance if frame.is_calibrated else _widened(found),
        landmarks=None if shape is None else points[:LANDMARK_COUNT],
        pixels=None if shape is None else pixels[:LANDMARK_COUNT],
        landmark_confidence=None if confidence is None else confidence.astype(float),
        lfw_points=None if found.lfw_points is None else pixels[-len(found.lfw_points) :],
        pose_class=None if found.class_chances is None else POSE_CLASSES[found.class_chances.argmax()],
    )


def seen_by(head: Head, camera: Camera, transform: np.ndarray | None) -> Head:
    """The same head, with `pixels` and `box` in another camera's image. `transform` takes points to that camera."""
    points = np.concatenate([MEAN_LANDMARKS, _HAIRLINE]) @ head.rotation.T + head.position
    if head.landmarks is not None:
        points[:LANDMARK_COUNT] = head.landmarks
    pixels = camera.project(transformed(points, transform))
    return replace(head, box=_box(pixels, camera), pixels=None if head.pixels is None else pixels[:LANDMARK_COUNT])


def _box(pixels: np.ndarray, camera: Camera) -> np.ndarray:
    sides = zip(pixels.T.tolist(), (camera.width - 1.0, camera.height - 1.0), strict=True)
    (left, right), (top, bottom) = ([min(max(end(side), 0.0), last) for end in (min, max)] for side, last in sides)
    return np.array([left, top, right, bottom])


def _widened(found: Measurement) -> np.ndarray | None:
    """A wrong focal length scales the depth, and so also turns the ray that the rotation is measured from."""
    if found.covariance is None:
        return None
    x, y, z = found.position
    slopes = np.array([0, 0, z, *(np.array([y, -x, 0]) * z / (found.position @ found.position))]) * _FOCAL_SPREAD
    return found.covariance + np.outer(slopes, slopes)
