"""Runs a colour model whose search knows only upright faces."""

from __future__ import annotations

import math
from itertools import compress

import cv2
import numpy as np

from hough_pose.detection.color import ColorDetector
from hough_pose.detection.color_search import find_spots
from hough_pose.detection.detections import Detections
from hough_pose.detection.detector import CameraImage, SearchOptions
from hough_pose.detection.proposal import Proposal
from hough_pose.geometry.resample import halved

_SURE_OF_THE_TURN = 3.0  # log-odds of a face that shows which way up the camera is
_QUARTER_TURNS = (None, cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)
_UNTURN = np.array([[[1, 0], [0, 1]], [[0, -1], [1, 0]], [[-1, 0], [0, -1]], [[0, 1], [-1, 0]]])


def _quarter_turn(up: np.ndarray) -> int:
    """Which of the image's turns brings `up` to the top."""
    return round(math.atan2(up[0], -up[1]) / (math.pi / 2)) % 4


class UprightColorDetector(ColorDetector):
    def detect(self, image: CameraImage, known: Detections, options: SearchOptions) -> Detections:
        """The image is turned where that looks worthwhile."""
        grey, factor = self._grey(image, options)
        turns = {0, *map(_quarter_turn, options.ups)}
        found = self._confirmed(image, self._proposals(image, grey, factor, turns, 0), known, options.is_thorough)

        sure_ups = found.rotation[found.logit > _SURE_OF_THE_TURN, :, 2]
        likely = set(map(_quarter_turn, sure_ups)) - turns
        proposals = self._proposals(image, grey, factor, likely, 0)
        if options.is_thorough:
            if len(sure_ups) or len(options.ups):  # the camera's turn is known, and few people lie down far away
                grey, factor = halved(grey, 1), factor * 2
            proposals += self._proposals(image, grey, factor, {1, 2, 3} - turns - likely, self._tuning.turned_camera)
        if len(sure := found[found.logit > _SURE_OF_THE_TURN]):
            is_new = ~self._is_same_head(np.reshape([one.skull_centre for one in proposals], (-1, 3)), sure).any(1)
            proposals = list(compress(proposals, is_new))
        return Detections.joined([found, self.refine(image, proposals)])

    def _proposals(
        self, image: CameraImage, grey: np.ndarray, factor: int, turns: set[int], prior: float
    ) -> list[Proposal]:
        proposals, centre = [], (np.array(grey.shape[::-1]) - 1) / 2
        for turn in turns:
            turned = cv2.rotate(grey, _QUARTER_TURNS[turn]) if turn else grey
            for spot in find_spots(self._search, turned, self._tuning):
                place = _UNTURN[turn] @ (spot.face_centre - (np.array(turned.shape[::-1]) - 1) / 2) + centre
                spot = spot._replace(face_centre=place, up=_UNTURN[turn] @ spot.up)
                proposals.append(self._proposal(image, spot, factor, prior))
        return proposals
