"""The whole frame at one angular resolution, as the depth search network sees it.

The grid is stereographic and holds distances along rays. A head then has the same shape in the corner of a wide
lens as at the centre of a narrow one.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from hough_pose.errors import InputError
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.resample import sample_depth

FOCAL = 200.0  # pixels a radian
CELL = 4  # pixels a side of the patch that casts one vote
SIDE_MULTIPLE = 16
_WIDEST_PINHOLE = 20.0  # tangent of the half angle; beyond it the focal length is surely not in pixels


def _rays(x: np.ndarray, y: np.ndarray, focal: float) -> np.ndarray:
    u, v = np.meshgrid(x / (2 * focal), y / (2 * focal))
    square = u * u + v * v
    return np.dstack([2 * u, 2 * v, 1 - square]) / (1 + square)[..., None]


class SearchGrid:
    def __init__(self, camera: Camera, focal: float) -> None:
        share = np.linspace(0, 1, 33)
        seen = camera.rays(np.dstack(np.meshgrid(share * (camera.width - 1), share * (camera.height - 1))))
        if np.abs(seen).max() > _WIDEST_PINHOLE:
            raise InputError(f"the calibration gives a view of nearly 180 degrees; are fx and fy in pixels? {camera}")
        spots = (2 * focal * seen[..., :2] / (1 + np.linalg.norm(seen, axis=2, keepdims=True))).reshape(-1, 2)
        low, high = spots.min(0), spots.max(0)
        sides = (np.ceil((high - low) / SIDE_MULTIPLE - 0.05).clip(2) * SIDE_MULTIPLE).astype(int)
        x, y = (np.arange(side) - (side - 1) / 2 + centre for side, centre in zip(sides, (low + high) / 2, strict=True))

        rays = _rays(x, y, focal)
        self._pixels = camera.project(rays).clip(-2, 2**14).astype(np.float32)
        self._gain = (1 / rays[..., 2].clip(0.01)).astype(np.float32)

        cell_x, cell_y = x.reshape(-1, CELL).mean(1), y.reshape(-1, CELL).mean(1)
        ahead = _rays(cell_x, cell_y, focal)
        right, down = _rays(cell_x + 1e-3, cell_y, focal) - ahead, _rays(cell_x, cell_y + 1e-3, focal) - ahead
        step = np.linalg.norm(right, axis=2, keepdims=True)
        self.cell_axes = np.stack([right / step, down / step, ahead], 3).astype(np.float32)
        """For each cell, the directions right, down and along its ray, as columns."""
        self.cell_solid_angle = ((step[..., 0] * 1e3 * CELL) ** 2).astype(np.float32)

    def ranges(self, depth: np.ndarray) -> np.ndarray:
        return sample_depth(depth, self._pixels, self._gain)


@lru_cache(maxsize=8)
def search_grid(camera: Camera, focal: float = FOCAL) -> SearchGrid:
    return SearchGrid(camera, focal)
