"""Heads in a depth image."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hough_pose.backends.runner import Arrays, Runner
from hough_pose.estimation.candidate import HEAD_SEPARATION, Candidate
from hough_pose.estimation.depth_search import find_modes
from hough_pose.estimation.finder import Effort, Sight
from hough_pose.estimation.measurement import Measurement
from hough_pose.estimation.refine import SearchAndRefine, log_ratio
from hough_pose.geometry.crop import Crop
from hough_pose.geometry.rotations import turned_covariance

_AGREE_WITHIN = 0.2  # radians between two looks, at 1 m
_CENTRED_WITHIN = 0.04
_SET_BACK, _TRACKED_SET_BACK = np.outer((0.2, 0.45), (1, 1, 0))  # across the view only
_DITHER = 0.007


class DepthFinder(SearchAndRefine):
    """Areas are square metres of surface that voted. `even_area` leaves a score as the refine network gave it."""

    def __init__(self, search: Runner, refine: Runner, least_area: float, even_area: float) -> None:
        super().__init__(refine, log_ratio(0, least_area, even_area))
        self._search, self._areas = search, (least_area, even_area)

    def search(self, sight: Sight) -> list[Candidate]:
        found = find_modes(self._search, *sight, self._areas[0])
        return [Candidate(middle, up, log_ratio(area, *self._areas)) for middle, up, area in found]

    def find(self, sight: Sight, known: Sequence[Measurement], effort: Effort) -> list[Measurement]:
        return self._confirm(sight, self.search(sight), known, is_thorough=True)

    def _crop(self, start: Candidate, mirrored: bool, is_tracked: bool) -> Crop:
        # The network partly reads where a head faces from where the face lies in the crop, so a crop centred on an
        # earlier answer repeats that answer's error, and over a track the repeats add up.
        middle = start.middle - start.to_anchor * (_TRACKED_SET_BACK if is_tracked else _SET_BACK)
        if is_tracked:  # two places, whose errors the tracker's filter averages
            middle += start.up * (_DITHER if mirrored else -_DITHER)
        return Crop.around(middle, start.up, mirrored)

    def _inputs(self, sight: Sight, crops: Sequence[Crop]) -> Arrays:
        depths, distances = [crop.sample(*sight) for crop in crops], [crop.distance for crop in crops]
        return {"depth": np.array(depths), "distance": np.array(distances, np.float32)}

    def _measurement(self, outputs: Arrays, crop: Crop, support: float) -> Measurement:
        rotation, shape, confidence = crop.relabel(
            outputs["rotation"], outputs.get("shape"), outputs.get("landmark_confidence")
        )
        return Measurement(
            float(outputs["logit"]),
            support,
            crop.origin + crop.axes @ outputs["position"],
            crop.axes @ rotation,
            turned_covariance(outputs.get("covariance"), crop.axes, crop.is_mirrored),
            shape,
            confidence,
            handedness=-1 if crop.is_mirrored else 1,
        )

    def _is_same_head(self, candidate: Candidate, found: Measurement) -> bool:
        return math.dist(candidate.middle, found.middle) <= HEAD_SEPARATION

    def _is_centred(self, outputs: Arrays, crop: Crop, found: Measurement) -> bool:
        return math.dist(found.middle.tolist(), crop.origin.tolist()) < _CENTRED_WITHIN * (1 + crop.distance) / 2

    def _slack(self, crop: Crop) -> float:
        return _AGREE_WITHIN * (1 + crop.distance) / 2
