"""Holds a face that only colour found against the depth image."""

from __future__ import annotations

import numpy as np

from hough_pose.detection.detections import NOBODY, Detections
from hough_pose.detection.detector import CameraImage
from hough_pose.geometry.face import MEAN_LANDMARKS, SKULL_CENTRE
from hough_pose.geometry.resample import sample_depth
from hough_pose.geometry.rotations import looking_at

_NOSE, _JAW = MEAN_LANDMARKS[30], MEAN_LANDMARKS[2:15]
_FACE = np.concatenate([MEAN_LANDMARKS[17:60], 0.8 * _JAW + 0.2 * (_NOSE - (0.04, 0, 0.02))])
_OUTWARDS = (_FACE - SKULL_CENTRE) * (1, 1, 0) / np.linalg.norm((_FACE - SKULL_CENTRE)[:, :2], axis=1, keepdims=True)
_AROUND = 0.17 * np.array([(np.cos(angle), np.sin(angle), 0) for angle in np.linspace(0, 2 * np.pi, 20, False)])
_SIZES = 0.62, 1.4  # of a real face, from a toddler's up, as a share of the mean
_LEAST_READINGS = 12
_RELIEF_RANGE = 1.5  # metres up to which a sensor resolves a nose


def checked(face: Detections, camera_origin: np.ndarray, depth: CameraImage) -> Detections:
    """One face at the range that depth gives, as it is where depth has a hole, or nobody if it is a picture.

    `face` and the colour camera's origin are in the depth camera's frame.
    """
    rotation, position, sight_line = face.rotation[0], face.position[0], face.face_centre[0] - camera_origin
    is_facing = _OUTWARDS @ (sight_line @ rotation) < -0.15 * np.linalg.norm(sight_line)
    rays, size = _FACE[is_facing] @ rotation.T + position - camera_origin, 1.0
    for _ in range(2):  # where a ray falls in the depth image depends on the range
        expected = camera_origin + rays * size
        readings = _readings(expected, depth)
        if np.isfinite(readings).sum() < max(_LEAST_READINGS, 0.4 * len(rays)):
            return face
        size = float(np.nanmedian((readings - camera_origin[2]) / rays[:, 2]))
    if not _SIZES[0] < size < _SIZES[1]:
        return NOBODY
    position, skull = camera_origin + (position - camera_origin) * size, face.skull_centre[0]
    around = camera_origin + (skull - camera_origin + _AROUND @ looking_at(skull).T) * size
    if _is_part_of_a_wall(expected, readings, around, _readings(around, depth)) or _lacks_relief(expected, readings):
        return NOBODY

    along = np.r_[(position - camera_origin) / np.linalg.norm(position - camera_origin), 0, 0, 0]
    across, range_error = np.eye(6) - np.outer(along, along), 0.01 + 0.005 * position[2] ** 2
    placed = face.reposed(position, rotation, camera_origin)
    placed.covariance = across @ face.covariance @ across + np.outer(along, along) * range_error**2
    return placed


def _readings(points: np.ndarray, depth: CameraImage) -> np.ndarray:
    pixels = depth.camera.project(points).clip(-2, 2**14).astype(np.float32)[None]
    metres = sample_depth(depth.pixels, pixels, np.ones(1, np.float32))[0].astype(float)
    return np.where((metres > 0.1) & (metres < 20), metres, np.nan)


def _off_plane(points: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """What is left of the depths along the rays through `points` once the best plane is taken out."""
    rays = points / points[:, 2:]
    return depths - 1 / (rays @ np.linalg.lstsq(rays, 1 / depths, rcond=None)[0])


def _is_part_of_a_wall(face: np.ndarray, on_face: np.ndarray, around: np.ndarray, beside: np.ndarray) -> bool:
    """A real head stands out from what is around it by far more than any sensor's noise."""
    if np.isfinite(beside).mean() < 0.6:
        return False
    points, depths = np.concatenate([face, around]), np.concatenate([on_face, beside])
    errors = np.abs(_off_plane(points[np.isfinite(depths)], depths[np.isfinite(depths)]))
    return bool(np.percentile(errors, 90) < 0.008 + 0.003 * face[0, 2] ** 2)


def _lacks_relief(face: np.ndarray, readings: np.ndarray) -> bool:
    """For a screen or a print that is hardly larger than the face on it."""
    is_on_face = np.abs(readings - face[:, 2]) < 0.1
    if face[0, 2] > _RELIEF_RANGE or is_on_face.sum() < _LEAST_READINGS:
        return False
    expected, measured = (_off_plane(face[is_on_face], depths[is_on_face]) for depths in (face[:, 2], readings))
    share = expected @ measured / (expected @ expected)
    return bool(share < 0.3 and np.median(np.abs(measured)) < 0.004)
