"""Where in a depth image heads may be."""

from __future__ import annotations

import numpy as np

from hough_pose.backends.runner import Runner
from hough_pose.detection.mean_shift import modes
from hough_pose.detection.proposal import HEAD_SEPARATION
from hough_pose.errors import InputError
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.search_grid import search_grid
from hough_pose.models.tuning import DepthTuning


def find_modes(
    runner: Runner, depth: np.ndarray, camera: Camera, tuning: DepthTuning
) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """Each mode's skull centre and up, and the square metres of surface that voted for it."""
    grid = search_grid(camera, tuning.grid_focal)
    ranges = grid.ranges(depth)
    outputs = {name: batch[0] for name, batch in runner(ranges=ranges[None]).items()}
    if depth.dtype.kind == "f" and not outputs["surface"].any() and ((ranges > 200) & (ranges < 1e4)).any():
        raise InputError("float depth is in metres, but its values are in the hundreds; divide millimetres by 1000")
    cells = np.nonzero(
        (outputs["logit"] > tuning.least_vote_logit) & (outputs["surface"] > 0) & (outputs["surface"] < tuning.farthest)
    )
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
        for shares in modes(votes, areas, tuning.bandwidth, HEAD_SEPARATION / tuning.bandwidth, tuning.least_area)
    ]
