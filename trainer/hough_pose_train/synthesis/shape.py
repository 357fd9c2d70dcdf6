"""One person's body and face, standing at rest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from hough_pose.geometry.face import MEAN_LANDMARKS
from hough_pose_train.synthesis.pack import SKIN_VERTEX_COUNT, Pack

_EXPRESSIONS = (
    *("mouthDimple", "mouthSmile", "mouthSmile", "mouthPucker", "mouthFunnel", "mouthFrown", "mouthStretch"),
    *("mouthPress", "mouthUpperUp", "mouthLowerDown", "browDown", "browInnerUp", "eyeBlink", "cheekPuff", "noseSneer"),
)
_HELD_OUT_BODIES = 600
_EYEBALL_RADIUS = 0.012


@dataclass
class Shape:
    points: np.ndarray  # vertices, then joints
    landmarks: np.ndarray
    face_axes: np.ndarray
    sellion: np.ndarray
    skull_centre: np.ndarray
    skull_radii: np.ndarray
    adult: bool
    feminine: bool


def random_shape(rng: Generator, pack: Pack, held_out: bool) -> Shape:
    body = rng.integers(_HELD_OUT_BODIES) if held_out else rng.integers(_HELD_OUT_BODIES, len(pack.years))
    adult = bool(pack.years[body] >= 16)
    points = pack.mean_body + np.tensordot(pack.body_codes[body], pack.body_modes, 1)
    head = points[pack.head_vertices]
    # ICT's faces are scans of adults; MakeHuman's sliders add children and other families of faces.
    scanned = adult and rng.random() < 0.8
    if scanned:
        face = pack.ict_mean + np.tensordot(rng.normal(0, 1.05, 100).astype(np.float32), pack.ict_modes, 1)
        seam = pack.ict_share * (1 - pack.ict_share) * (pack.head_vertices < SKIN_VERTEX_COUNT)
        head += pack.ict_share[:, None] * (face - head + seam @ (head - face) / seam.sum())
    if not scanned or rng.random() < 0.3:
        amounts = rng.normal(0, 0.12 if scanned else 0.22, len(pack.sliders) // 2).astype(np.float32)
        head += np.tensordot(np.stack([amounts, -amounts], 1).clip(0, 1).ravel(), pack.sliders, 1)
    points[pack.head_vertices] = head

    # The rig's head bone differs by degrees between families of faces, so the label is a rigid fit instead.
    neutral, template = pack.landmark_blend @ points, MEAN_LANDMARKS[:68]
    face_axes = Rotation.align_vectors(neutral - neutral.mean(0), template - template.mean(0))[0].as_matrix()

    for group in rng.choice(_EXPRESSIONS, rng.choice(4, p=(0.35, 0.3, 0.2, 0.15)), replace=False):
        members = [index for index, name in enumerate(pack.expression_names) if name.startswith(group)]
        head += pack.expressions[members].sum(0) * rng.uniform(0.05, 0.9)
    if rng.random() < 0.3:  # talking, laughing or yawning
        head += pack.expressions[pack.expression_names.index("jawOpen")] * rng.uniform(0.05, 1.15)
    points[pack.head_vertices] = head

    eyeballs = points[pack.vertex_count :][[pack.bones["eye.R"], pack.bones["eye.L"]]]
    landmarks = np.vstack([pack.landmark_blend @ points, eyeballs + _EYEBALL_RADIUS * face_axes[:, 0]])
    low, high = points[pack.skull_vertices].min(0), points[pack.skull_vertices].max(0)
    centre = np.array([0, neutral[27, 1] + 0.015, (low[2] + high[2]) / 2])
    feminine = bool(pack.femininity[body] > 0.5)
    return Shape(points, landmarks, face_axes, neutral[27], centre, high - centre, adult, feminine)
