"""Heads in a depth image."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hough_pose.backends.runner import Runner
from hough_pose.detection.depth_search import find_modes
from hough_pose.detection.detections import SHAPE, Detections
from hough_pose.detection.detector import CameraImage, SearchOptions
from hough_pose.detection.proposal import HEAD_SEPARATION, Proposal
from hough_pose.detection.two_stage import Pass, TwoStageDetector, log_ratio
from hough_pose.geometry.crop import Crop, DepthLayout, unmirror
from hough_pose.geometry.rotations import turned_covariance
from hough_pose.models.tuning import DepthTuning


class DepthDetector(TwoStageDetector):
    def __init__(self, search: Runner, refine: Runner, **settings: Any) -> None:
        self._search, self._tuning = search, (tuning := DepthTuning(**settings))
        super().__init__(refine, tuning, self._search_logit(0))
        self._layout = DepthLayout(int(tuning.crop_side), tuning.crop_reach, tuning.crop_growth)
        self._set_backs = np.outer((tuning.set_back, tuning.tracked_set_back), (1, 1, 0))  # across the view only
        self.real_error = math.radians(tuning.real_error_deg)

    def _search_logit(self, area: float) -> float:
        return log_ratio(area, self._tuning.least_area, self._tuning.even_area)

    def search(self, image: CameraImage) -> list[Proposal]:
        found = find_modes(self._search, *image, self._tuning)
        return [Proposal(centre, up, self._search_logit(area)) for centre, up, area in found]

    def detect(self, image: CameraImage, known: Detections, options: SearchOptions) -> Detections:
        return self._confirmed(image, self.search(image), known, is_thorough=True)

    def _is_same_head(self, places: np.ndarray, known: Detections) -> np.ndarray:
        return np.linalg.norm(places[:, None] - known.skull_centre, axis=2) <= HEAD_SEPARATION

    def _crop(self, proposal: Proposal, mirrored: bool, is_tracked: bool) -> Crop:
        centre = proposal.skull_centre - proposal.to_face * self._set_backs[int(is_tracked)]
        if is_tracked:
            centre += proposal.up * (self._tuning.dither if mirrored else -self._tuning.dither)
        return Crop.around(centre, proposal.up, mirrored)

    def _pass(
        self,
        network: Runner,
        image: CameraImage,
        proposals: Sequence[Proposal],
        mirrored: Sequence[bool],
        is_tracked: bool,
    ) -> Pass:
        crops = [self._crop(one, flip, is_tracked) for one, flip in zip(proposals, mirrored, strict=True)]
        axes, distance = np.array([crop.axes for crop in crops]), np.array([crop.distance for crop in crops])
        outputs = network(
            depth=np.array([crop.sample(*image, self._layout) for crop in crops]), distance=distance.astype(np.float32)
        )
        unmirror(outputs, mirrored)
        origin = axes[..., 2] * distance[:, None]
        found = Detections.of(
            len(crops),
            refine_logit=outputs["logit"],
            search_logit=[one.search_logit for one in proposals],
            position=origin + (axes @ outputs["position"][..., None])[..., 0],
            rotation=axes @ outputs["rotation"],
            covariance=turned_covariance(outputs.get("covariance"), axes, mirrored),
            landmark_confidence=outputs.get("landmark_confidence"),
        )
        found.points[:, SHAPE] = outputs.get("shape", np.nan)
        leniency, off_centre = (1 + distance) / 2, found.skull_centre - origin  # far heads are measured more roughly
        is_centred = (off_centre * off_centre).sum(1) < (self._tuning.centred_within * leniency) ** 2
        return Pass(found, is_centred, np.ones(len(crops), bool), self._tuning.agree_within * leniency)
