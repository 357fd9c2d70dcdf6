"""The mean head in the face frame, for RViz."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from hough_pose_train.labelling.face_model import FaceModel

_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])


def write_stl(model: FaceModel, path: Path) -> None:
    triangles = np.zeros(len(model.faces), _TRIANGLE)
    triangles["corners"] = corners = model.mean[model.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    triangles["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)
    path.write_bytes(bytes(80) + len(triangles).to_bytes(4, "little") + triangles.tobytes())
