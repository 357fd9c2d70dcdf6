"""The asset pack, loaded into the forms that make drawing a person quick.

Shapes are arrays of the body's vertices followed by its joints, with x to the person's left, y up and z forward.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_matrix

from hough_pose.errors import InputError

SKIN_VERTEX_COUNT = 13380  # after these come eyeballs and MakeHuman's invisible helpers


@dataclass
class Garment:
    """Hair, a hat or clothes, which follow the body's shape."""

    from_body: csr_matrix
    offsets: np.ndarray
    rulers: np.ndarray  # per axis: two body vertices, and their distance when the offsets were taken
    faces: np.ndarray
    bone_weights: csr_matrix
    shows_face: np.ndarray  # per face of the body

    def fitted(self, shape: np.ndarray) -> np.ndarray:
        ends = shape[self.rulers[:, :2].astype(int), np.arange(3)[:, None]]
        scale = np.abs(ends[:, 0] - ends[:, 1]) / self.rulers[:, 2]
        return self.from_body @ shape + self.offsets * scale.astype(np.float32)


def _normalised(weights: csr_matrix) -> csr_matrix:
    return csr_matrix(weights.multiply(1 / weights.sum(1)), dtype=np.float32)


class Pack:
    def __init__(self, path: Path) -> None:
        try:
            with np.load(path) as file:
                self._read({k: v.astype(np.float32) if v.dtype == np.float16 else v for k, v in file.items()})
        except (KeyError, ValueError, BadZipFile) as error:
            raise InputError(f"{path} is not a pack from `hough-pose-train assets`: {error!r}") from error

    def _read(self, arrays: dict[str, np.ndarray]) -> None:
        self.faces, self.reference = arrays["faces"], arrays["reference"]
        self.mean_body, self.body_modes, self.body_codes = (
            arrays["mean_body"],
            arrays["body_modes"],
            arrays["body_codes"],
        )
        self.years, self.femininity = arrays["years"], arrays["femininity"]
        self.head_vertices, self.sliders = arrays["head_vertices"], arrays["sliders"]
        self.ict_share, self.ict_mean, self.ict_modes = arrays["ict_share"], arrays["ict_mean"], arrays["ict_modes"]
        self.expressions, self.expression_names = arrays["expressions"], arrays["expression_names"].tolist()
        self.landmark_blend = csr_matrix(arrays["landmark_blend"])
        self.bones = {name: index for index, name in enumerate(arrays["bone_names"].tolist())}
        self.bone_parents = arrays["bone_parents"].tolist()
        self.bone_weights = _normalised(csr_matrix(arrays["bone_weights"]))
        self.vertex_count = self.bone_weights.shape[0]
        on_head = arrays["bone_weights"][:, [self.bones[name] for name in ("head", "eye.L", "eye.R")]].sum(1) > 0.5
        self.is_head_face = on_head[self.faces].all(1)
        self.skull_vertices = np.flatnonzero(self.reference[:SKIN_VERTEX_COUNT, 1] > 0.035)
        names = sorted({key.partition("/")[0] for key in arrays if "/" in key})
        self.garments = {name: self._garment(arrays, name + "/") for name in names}

    def _garment(self, arrays: dict[str, np.ndarray], prefix: str) -> Garment:
        anchors, blend = arrays[prefix + "anchors"], arrays[prefix + "blend"]
        rows = np.arange(0, anchors.size + 1, 3)
        from_body = csr_matrix((blend.ravel(), anchors.ravel(), rows), (len(anchors), len(self.reference)))
        weights = _normalised((from_body[:, : self.vertex_count] @ self.bone_weights).maximum(0))
        shown = ~np.isin(self.faces, arrays[prefix + "covers"]).any(1) | self.is_head_face
        offsets, rulers, faces = (arrays[prefix + key] for key in ("offsets", "rulers", "faces"))
        return Garment(from_body, offsets, rulers, faces, weights, shown)
