"""Turns measured poses and shapes into the Heads that users get."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from hough_pose.detection.detections import LFW_POINTS, OUTLINE, SHAPE, Detections
from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.face import FACING_CAMERA, JAW, LANDMARK_COUNT, MEAN_LANDMARKS, NEAREST_TO_LFW, POSE_CLASSES
from hough_pose.geometry.rotations import looking_at, transformed
from hough_pose.head import Head

_HAIRLINE = np.array([(-0.012, 0, 0.07), (-0.04, -0.055, 0.055), (-0.04, 0.055, 0.055)])
_FACE_TURNED_AWAY = math.cos(math.radians(100))
_EYES_NOSE_MOUTH = slice(27, LANDMARK_COUNT)
_LEAST_CONFIDENCE = 0.3  # of the best of them; depth's confidence in a seen landmark is about 0.5
_MEAN_POINTS = MEAN_LANDMARKS[np.r_[SHAPE, JAW, NEAREST_TO_LFW]]
_UPPER_LIP, _LOWER_LIP, _LIPS = slice(61, 64), slice(67, 64, -1), [62, 66]  # their inner edges, and the middles
_WIDE_OPEN = 0.035  # metres between the lips in a yawn
_FOCAL_SPREAD = 0.25  # of cameras, about the assumed one
_BOXED = np.r_[SHAPE, LFW_POINTS.stop : LFW_POINTS.stop + len(_HAIRLINE)]


def describe(frame: Frame, found: Detections) -> list[Head]:
    if not len(found):
        return []
    position, rotation, confidence = found.position.copy(), found.rotation.copy(), found.landmark_confidence.copy()
    points = np.empty((len(found), LFW_POINTS.stop + len(_HAIRLINE), 3))
    points[:, : LFW_POINTS.stop], points[:, LFW_POINTS.stop :] = found.points, _HAIRLINE
    has_parts = np.isfinite(points[:, (SHAPE.start, OUTLINE.start, LFW_POINTS.start), 0])
    np.copyto(points[:, : LFW_POINTS.stop], _MEAN_POINTS, where=np.isnan(found.points))
    points = points @ rotation.swapaxes(1, 2) + position[:, None]
    pixels, camera = frame.to_pixels(points), frame.image_camera()
    np.copyto(pixels[:, JAW], pixels[:, OUTLINE], where=has_parts[:, 1:2, None])
    boxes = _boxes(pixels[:, _BOXED], camera)
    facing = -(rotation[..., 0] * position).sum(1) / np.sqrt((position * position).sum(1))
    is_covered = confidence[:, _EYES_NOSE_MOUTH].max(1) < _LEAST_CONFIDENCE
    is_visible, covariance = ((facing > _FACE_TURNED_AWAY) & ~is_covered).tolist(), _covariance(frame, found)
    lips = found.points[:, _UPPER_LIP, 2] - found.points[:, _LOWER_LIP, 2]
    openness = np.minimum(np.maximum(lips.sum(1) / (lips.shape[1] * _WIDE_OPEN), 0), 1).tolist()
    is_mouth_seen = (confidence[:, _LIPS].min(1) >= _LEAST_CONFIDENCE).tolist()
    scores, classes = found.score.tolist(), found.class_chances
    return [
        Head(
            score=scores[row],
            position=position[row],
            rotation=rotation[row],
            box=boxes[row],
            face_visible=is_visible[row],
            covariance=None if math.isnan(covariance[row, 0, 0]) else covariance[row],
            landmarks=points[row, SHAPE] if has_shape else None,
            pixels=pixels[row, SHAPE] if has_shape else None,
            landmark_confidence=None if math.isnan(confidence[row, 0]) else confidence[row],
            lfw_points=pixels[row, LFW_POINTS] if has_lfw_points else None,
            pose_class=None if math.isnan(classes[row, 0]) else POSE_CLASSES[classes[row].argmax()],
            angles=_angles(position[row], rotation[row]),
            mouth_openness=openness[row] if is_mouth_seen[row] else None,
        )
        for row, (has_shape, _, has_lfw_points) in enumerate(has_parts.tolist())
    ]


def _angles(position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """About the z, y and x of a face that looks straight at the camera, in that order."""
    (a, _, _), (b, _, _), (c, d, e) = ((looking_at(position) @ FACING_CAMERA).T @ rotation).tolist()
    return np.array([math.atan2(b, a), math.atan2(-c, math.hypot(a, b)), math.atan2(d, e)])


def seen_by(head: Head, camera: Camera, transform: np.ndarray | None) -> Head:
    """The same head, with `pixels` and `box` in another camera's image. `transform` takes points to that camera."""
    points = np.concatenate([MEAN_LANDMARKS, _HAIRLINE]) @ head.rotation.T + head.position
    if head.landmarks is not None:
        points[:LANDMARK_COUNT] = head.landmarks
    pixels = camera.project(transformed(points, transform))
    return replace(head, box=_boxes(pixels, camera), pixels=None if head.pixels is None else pixels[:LANDMARK_COUNT])


def _boxes(pixels: np.ndarray, camera: Camera) -> np.ndarray:
    corners = np.concatenate([pixels.min(-2), pixels.max(-2)], -1)
    return np.minimum(np.maximum(corners, 0), (camera.width - 1, camera.height - 1) * 2)


def _covariance(frame: Frame, found: Detections) -> np.ndarray:
    """A wrong focal length scales the depth, and so also turns the ray that the rotation is measured from."""
    if frame.is_calibrated:
        return found.covariance.copy()
    slopes = np.array(
        [
            (0, 0, z, y * z / (square := x * x + y * y + z * z), -x * z / square, 0)
            for x, y, z in found.position.tolist()
        ]
    )
    return found.covariance + slopes[:, None] * slopes[..., None] * _FOCAL_SPREAD**2
