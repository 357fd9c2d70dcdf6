"""Runs a colour model of three networks: a search, a small one that places and follows faces, and a large one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from hough_pose.backends.runner import Runner
from hough_pose.detection.color import ColorDetector
from hough_pose.detection.color_search import find_spots
from hough_pose.detection.detections import Detections
from hough_pose.detection.detector import CameraImage, SearchOptions
from hough_pose.detection.proposal import Proposal
from hough_pose.geometry.rotations import angle_between

_MOST_PLACINGS = 2


class ColorCascade(ColorDetector):
    """The small network drops what is plainly no face, and frames the rest. The large one then measures each face on
    a plain and a mirrored crop. A tracked face gets the small network alone while that is sure of it.
    """

    def __init__(self, search: Runner, refine: Runner, follow: Runner, **settings: Any) -> None:
        super().__init__(search, refine, **settings)
        self._follow = follow

    def detect(self, image: CameraImage, known: Detections, options: SearchOptions) -> Detections:
        grey, factor = self._grey(image, options)
        proposals = [self._proposal(image, spot, factor) for spot in find_spots(self._search, grey, self._tuning)]
        return self._confirmed(image, proposals, known, options.is_thorough)

    def _refine_batch(self, image: CameraImage, proposals: Sequence[Proposal], flip: int) -> Detections:
        followed, framed = [], []
        for placings_left in reversed(range(_MOST_PLACINGS)):
            placing = self._pass(self._follow, image, proposals, [flip < 0] * len(proposals), bool(flip))
            found, is_settled = placing.found, self._is_settled(placing, flip)
            if is_settled.all():
                followed.append(found)
                break
            is_open = ~is_settled & (found.logit > self._tuning.hopeless_logit)
            is_framed = placing.is_centred | (not placings_left)
            followed.append(found[is_settled])
            framed += found[is_open & is_framed].proposals()
            if not (proposals := found[is_open & ~is_framed].proposals()):
                break
        return Detections.joined([*followed, self._measured(image, framed)] if framed else followed)

    def _measured(self, image: CameraImage, proposals: list[Proposal]) -> Detections:
        count = len(proposals)
        both, _, _, agree_within = self._pass(
            self._refine, image, proposals * 2, [False] * count + [True] * count, False
        )
        plain, mirrored = both[:count], both[count:]
        found = plain.averaged_with(mirrored)
        if len(rows := np.flatnonzero(angle_between(plain.rotation, mirrored.rotation) >= agree_within)):
            found[rows] = both[rows + count * (mirrored.refine_logit > plain.refine_logit)[rows]]
            found.refine_logit[rows] -= self._tuning.disagreement
        return found
