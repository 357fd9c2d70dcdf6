"""Turns MediaPipe's 478 points into our landmarks, by a linear map learnt from photos that people labelled."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hough_pose.geometry.face import MIRRORED_LANDMARKS
from hough_pose_train.labelling.crops import CLOSE_UP_SIDE
from hough_pose_train.labelling.foreign_model import ForeignModel

_IRISES = [468, 473]
_RIDGE = 150.0


def find_meshes(images: Sequence[np.ndarray], mediapipe: ForeignModel) -> tuple[np.ndarray, np.ndarray]:
    """Two meshes a square picture, the second from its mirror image, and each mesh's right and left blink score.

    They are NaN where MediaPipe saw no face.
    """
    found = mediapipe.run("face_mesh_script.py", images=[view for one in images for view in (one, one[:, ::-1])])
    return found["meshes"].reshape(len(images), 2, -1, 3), found["blinks"].reshape(len(images), 2, 2)


def _mirrored(landmarks: np.ndarray) -> np.ndarray:
    flipped = landmarks[:, MIRRORED_LANDMARKS[: landmarks.shape[1]]].copy()
    flipped[..., 0] = CLOSE_UP_SIDE - 1 - flipped[..., 0]
    return flipped


class MeshReader:
    """Each landmark starts at the mesh's nearest point, and ridge regression on the whole mesh corrects it."""

    def __init__(self, meshes: np.ndarray, landmarks: np.ndarray) -> None:
        meshes, landmarks = np.concatenate(meshes.swapaxes(0, 1)), np.concatenate([landmarks, _mirrored(landmarks)])
        # A mesh may be missing or on another face.
        is_right = np.linalg.norm(meshes[:, 1, :2] - landmarks[:, 30], axis=1) < 10
        meshes, landmarks = meshes[is_right], landmarks[is_right]
        gaps = [np.linalg.norm(meshes[..., :2] - landmarks[:, [index]], axis=2).mean(0) for index in range(68)]
        self._nearest = np.argmin(gaps, 1)
        self._mean = self._features(meshes).mean(0)
        features = self._features(meshes) - self._mean
        corrections = (landmarks - meshes[:, self._nearest, :2]).reshape(len(meshes), -1)
        self._bias = corrections.mean(0)
        self._map = np.linalg.solve(features.T @ features + _RIDGE * np.eye(len(self._mean)), features.T @ corrections)

    def _features(self, meshes: np.ndarray) -> np.ndarray:
        return (meshes - meshes.mean(1, keepdims=True)).reshape(len(meshes), -1).astype(float)

    def _read(self, meshes: np.ndarray) -> np.ndarray:
        corrections = ((self._features(meshes) - self._mean) @ self._map + self._bias).reshape(-1, 68, 2)
        points = meshes[:, [*self._nearest, *_IRISES]].copy()
        points[:, :68, :2] += corrections
        return points

    def __call__(self, meshes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """70 landmarks with a depth each, and by how many pixels the two meshes disagree about them."""
        plain, mirrored = self._read(meshes[:, 0]), _mirrored(self._read(meshes[:, 1]))
        return (plain + mirrored) / 2, np.linalg.norm((plain - mirrored)[..., :2], axis=2).mean(1)
