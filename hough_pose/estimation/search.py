"""Where in a depth image heads may be."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from hough_pose.backends import Runner
from hough_pose.errors import InputError
from hough_pose.estimation.mean_shift import modes
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.search_grid import search_grid

HEAD_SEPARATION = 0.13  # metres; the middles of two heads are never closer
_BANDWIDTH = 0.045
_LEAST_LOGIT = -1.5
_FARTHEST = 6.0  # the networks saw nobody farther away


@dataclass(frozen=True)
class Candidate:
    middle: np.ndarray
    up: np.ndarray
    support: float = 0.0  # what the search's votes add to the log-odds that this is a head

    def moved(self, rotation: np.ndarray, translation: np.ndarray) -> Candidate:
        return Candidate(rotation @ self.middle + translation, rotation @ self.up, self.support)


class Search:
    """Areas are square metres of surface that voted. `even_area` leaves a score as the refine network gave it."""

    def __init__(self, runner: Runner, least_area: float, even_area: float) -> None:
        self._runner, self._least_area, self._even_area = runner, least_area, even_area

    def support(self, area: float) -> float:
        return math.log(max(area, self._least_area) / self._even_area)

    def __call__(self, depth: np.ndarray, camera: Camera) -> list[Candidate]:
        grid = search_grid(camera)
        ranges = grid.ranges(depth)
        outputs = {name: batch[0] for name, batch in self._runner(ranges=ranges[None]).items()}
        if depth.dtype.kind == "f" and not outputs["surface"].any() and ((ranges > 200) & (ranges < 1e4)).any():
            raise InputError("float depth is in metres, but its values are in the hundreds; divide millimetres by 1000")
        cells = np.nonzero(
            (outputs["logit"] > _LEAST_LOGIT) & (outputs["surface"] > 0) & (outputs["surface"] < _FARTHEST)
        )
        if not len(cells[0]):
            return []
        logit, surface, offset, up = (
            outputs[name][cells].astype(float) for name in ("logit", "surface", "offset", "up")
        )
        axes = grid.cell_axes[cells]
        offset[:, 2] += surface
        votes, ups = (axes @ offset[..., None])[..., 0], (axes[..., :2] @ up[..., None])[..., 0]
        # Counting area and not patches makes a head's score the same at any distance.
        areas = grid.cell_solid_angle[cells] * surface**2 / (1 + np.exp(-logit))
        return [
            Candidate(shares @ votes / shares.sum(), shares @ ups / shares.sum(), self.support(shares.sum()))
            for shares in modes(votes, areas, _BANDWIDTH, HEAD_SEPARATION / _BANDWIDTH, self._least_area)
        ]
