"""Readers for the Wavefront and MakeHuman files that the sources ship."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np


def _rows(path: Path, keyword: str) -> list[list[str]]:
    return [line.split()[1:] for line in path.read_text("utf-8").splitlines() if line.startswith(keyword + " ")]


def obj_vertices(path: Path) -> np.ndarray:
    return np.array(_rows(path, "v"), np.float32)


def obj_triangles(path: Path) -> np.ndarray:
    polygons = [[int(corner.partition("/")[0]) - 1 for corner in row] for row in _rows(path, "f")]
    fans = [(polygon[0], polygon[k - 1], polygon[k]) for polygon in polygons for k in range(2, len(polygon))]
    return np.array(fans, np.int32)


def read_garment(path: Path) -> dict[str, np.ndarray]:
    """A .mhclo file: each vertex is a blend of three body vertices, plus an offset that scales with the body."""
    fitting, _, deletions = re.sub(r"(?m)^#.*", "", path.read_text("utf-8")).partition("delete_verts")
    rows = [line.split() for line in fitting.splitlines() if line.strip()[:1].isdigit()]
    table = np.array([row if len(row) == 9 else [row[0]] * 3 + ["1"] + ["0"] * 5 for row in rows], float)
    spans = re.findall(r"(\d+)(?: - (\d+))?", deletions)
    return {
        "anchors": table[:, :3].astype(np.int32),
        "blend": table[:, 3:6].astype(np.float32),
        "offsets": table[:, 6:].astype(np.float32),
        "rulers": np.array([_rows(path, f"{axis}_scale")[0] for axis in "xyz"], float),
        "covers": np.array([i for first, last in spans for i in range(int(first), int(last or first) + 1)], np.int32),
        "faces": obj_triangles(path.parent / _rows(path, "obj_file")[0][0]),
    }
