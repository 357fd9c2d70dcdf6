"""Where in a depth image heads may be."""

from __future__ import annotations

import numpy as np

from hough_pose.backends.runner import Runner
from hough_pose.errors import InputError
from hough_pose.estimation.candidate import HEAD_SEPARATION
from hough_pose.estimation.mean_shift import modes
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.search_grid import search_grid

_BANDWIDTH = 0.045
_LEAST_LOGIT = -1.5
_FARTHEST = 6.0  # the networks saw nobody farther away


def find_modes(
    runner: Runner, depth: np.ndarray, camera: Camera, least_area: float
) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """Each mode's middle and up, and the square metres of surface that voted for it."""
    grid = search_grid(camera)
    ranges = grid.ranges(depth)
    outputs = {name: batch[0] for name, batch in runner(ranges=ranges[None]).items()}
    if depth.dtype.kind == "f" and not outputs["surface"].any() and ((ranges > 200) & (ranges < 1e4)).any():
        raise InputError("float depth is in metres, but its values are in the hundreds; divide millimetres by 1000")
    cells = np.nonzero((outputs["logit"] > _LEAST_LOGIT) & (outputs["surface"] > 0) & (outputs["surface"] < _FARTHEST))
    if not len(cells[0]):
        return []
    logit, surface, offset, up = (outputs[name][cells].astype(float) for name in ("logit", "surface", "offset", "up"))
    axes = grid.cell_axes[cells]
    offset[:, 2] += surface
    votes, ups = (axes @ offset[..., None])[..., 0], (axes[..., :2] @ up[..., None])[..., 0]
    # Counting area and not patches makes a head's score the same at any distance.
    areas = grid.cell_solid_angle[cells] * surface**2 / (1 + np.exp(-logit))
    return [
        (shares @ votes / shares.sum(), shares @ ups / shares.sum(), shares.sum())
        for shares in modes(votes, areas, _BANDWIDTH, HEAD_SEPARATION / _BANDWIDTH, least_area)
    ]
