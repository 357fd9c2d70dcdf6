"""Fits ICT-FaceKit's face to a photo's landmarks, which gives the rotation, the size and the 3-D shape."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from hough_pose.geometry.face import FACE_CENTRE, JAW, MEAN_LANDMARKS
from hough_pose.geometry.face_fit import Placement
from hough_pose_train.synthesis.pack import SKIN_VERTEX_COUNT, Pack

_IDENTITY_MODES, _STEPS = 50, 5
_EXPRESSION_SPREAD = 0.2
_ERRORS = np.r_[[0.005] * 17, [0.0035] * 10, [0.0016] * 41]  # metres: jaw, brows, the rest
_DEPTH_ERROR = 0.01
_EYES = ([37, 38, 40, 41], [43, 44, 46, 47])


@dataclass
class Fit:
    placement: Placement
    shape: np.ndarray  # 70 landmarks in the face frame
    vertices: np.ndarray  # the skin, in pixels, with depth from the face_centre
    error: float  # metres, over the inner face


class FaceModel:
    def __init__(self, pack: Pack) -> None:
        is_skin = (pack.head_vertices < SKIN_VERTEX_COUNT) & (pack.ict_share > 0.05)
        is_face = np.isin(pack.faces, pack.head_vertices[is_skin]).all(1)
        self.faces = np.searchsorted(pack.head_vertices[is_skin], pack.faces[is_face])
        blend = pack.landmark_blend[:, pack.head_vertices[is_skin]].toarray()
        mean, template = pack.ict_mean[is_skin], MEAN_LANDMARKS[:68]
        marks = blend @ mean
        axes = Rotation.align_vectors(marks - marks.mean(0), template - template.mean(0))[0].as_matrix()
        self.mean = (mean - marks.mean(0)) @ axes + template.mean(0)
        identities = pack.ict_modes[:_IDENTITY_MODES, is_skin] @ axes
        self._modes = np.concatenate([self._without_pose(identities, blend), pack.expressions[:, is_skin] @ axes])
        self._modes[_IDENTITY_MODES:] *= _EXPRESSION_SPREAD
        self._modes[_IDENTITY_MODES + pack.expression_names.index("jawOpen")] *= 2
        self._marks, self._mark_modes = blend @ self.mean, blend @ self._modes
        # The jaw's points follow the outline, so each may slide from its own place towards the middle of the face.
        x, y, z = self.mean.T
        self._rails = [
            np.flatnonzero(
                (np.abs(z - point[2] - 0.1 * (x - point[0])) < 0.004)
                & (x > point[0] - 0.003)
                & (y * point[1] > 0)
                & (np.abs(y) > 0.45 * abs(point[1]))
            )
            for point in self._marks[JAW]
        ]

    def _without_pose(self, modes: np.ndarray, blend: np.ndarray) -> np.ndarray:
        """Rotation and size are those of the rigid fit to the neutral face, so identity must change neither."""
        points = self.mean - (blend @ self.mean).mean(0)
        motions = np.stack(
            [points, *np.cross(np.eye(3)[:, None], points), *np.broadcast_to(np.eye(3)[:, None], (3, *points.shape))]
        )
        amounts = np.linalg.lstsq((blend @ motions).reshape(7, -1).T, (blend @ modes).reshape(len(modes), -1).T)[0]
        return modes - np.tensordot(amounts.T, motions, 1)

    def _on_outline(self, rotation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        marks, modes, across = self._marks.copy(), self._mark_modes.copy(), np.cross(rotation[2], (0, 0, 1))
        for index, rail in enumerate(self._rails):
            outwards = across * np.sign(across[1] * marks[index, 1])
            if len(rail) and abs(index - 8) > 1:
                vertex = rail[(self.mean[rail] @ outwards).argmax()]
                if self.mean[vertex] @ outwards > marks[index] @ outwards:
                    marks[index], modes[:, index] = self.mean[vertex], self._modes[:, vertex]
        return marks, modes

    def fit(self, landmarks: np.ndarray, start: Placement, is_rotation_known: bool = False) -> Fit:
        """`landmarks` are 68 pixels, each with a rough depth in pixels or NaN. Gauss-Newton, with Gaussian priors."""
        rotation, face_centre, scale = start.rotation, np.r_[start.face_centre, 0], start.scale
        weights = np.column_stack([1 / _ERRORS, 1 / _ERRORS, np.r_[np.zeros(17), [1 / _DEPTH_ERROR] * 51]])
        weights, landmarks = weights * np.isfinite(landmarks), np.nan_to_num(landmarks)
        code = np.zeros(len(self._modes))
        stiffness = np.r_[[1e9 if is_rotation_known else 1e-3] * 3, [1e-3] * 4, np.ones(len(code))]
        for _ in range(_STEPS):
            marks, modes = self._on_outline(rotation)
            points = (marks + np.tensordot(code, modes, 1) - FACE_CENTRE) @ rotation.T
            errors = (landmarks - face_centre) / scale - points
            shifts = np.broadcast_to(np.eye(3)[:, None], (3, 68, 3))
            slopes = np.concatenate([np.cross(np.eye(3)[:, None], points), shifts, [points], modes @ rotation.T])
            slopes = (slopes * weights).reshape(len(slopes), -1)
            pull = slopes @ (errors * weights).ravel() - np.r_[np.zeros(7), code]
            step = np.linalg.solve(slopes @ slopes.T + np.diag(stiffness), pull)
            rotation = Rotation.from_rotvec(step[:3]).as_matrix() @ rotation
            face_centre, scale, code = face_centre + scale * step[3:6], scale * (1 + step[6]), code + step[7:]

        shape = self._marks + np.tensordot(code, self._mark_modes, 1)
        pupils = MEAN_LANDMARKS[68:] + [(shape - self._marks)[eye].mean(0) for eye in _EYES]
        vertices = (self.mean + np.tensordot(code, self._modes, 1) - FACE_CENTRE) @ rotation.T * scale + (
            *face_centre[:2],
            0,
        )
        error = float(np.linalg.norm(errors[27:, :2], axis=1).mean())
        return Fit(Placement(rotation, face_centre[:2], scale), np.concatenate([shape, pupils]), vertices, error)
