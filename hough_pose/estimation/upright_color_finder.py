"""Runs a colour model whose search knows only upright faces, as those of 0.2.0 do."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from hough_pose.estimation.candidate import Candidate
from hough_pose.estimation.color_finder import ColorFinder
from hough_pose.estimation.finder import Effort, Sight
from hough_pose.estimation.measurement import Measurement
from hough_pose.estimation.spots import find_spots

_SURE_LOGIT = 3.0
_TURNED_CAMERA = -1.5  # the log-odds against a camera that is not upright
_QUARTER_TURNS = (None, cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)
_UNTURN = np.array([[[1, 0], [0, 1]], [[0, -1], [1, 0]], [[-1, 0], [0, -1]], [[0, 1], [-1, 0]]])


def _quarter_turn(up: np.ndarray) -> int:
    """Which of the image's turns brings `up` to the top."""
    return round(math.atan2(up[0], -up[1]) / (math.pi / 2)) % 4


class UprightColorFinder(ColorFinder):
    def find(self, sight: Sight, known: Sequence[Measurement], effort: Effort) -> list[Measurement]:
        """The image is turned where that looks worthwhile."""
        grey, factor = self._grey(sight, effort)
        turns = {0, *map(_quarter_turn, effort.ups)}
        found = self._confirm(sight, self._candidates(sight, grey, factor, turns, 0), known, effort.is_thorough)

        sure = [one for one in found if one.logit > _SURE_LOGIT]
        if sure or effort.ups or not effort.is_thorough:
            more, prior = {_quarter_turn(one.rotation[:, 2]) for one in sure} - turns, 0.0
        else:
            more, prior = {1, 2, 3}, _TURNED_CAMERA
        return found + self.follow(sight, self._candidates(sight, grey, factor, more, prior))

    def _candidates(
        self, sight: Sight, grey: np.ndarray, factor: int, turns: set[int], prior: float
    ) -> list[Candidate]:
        candidates, middle = [], (np.array(grey.shape[::-1]) - 1) / 2
        for turn in turns:
            turned = cv2.rotate(grey, _QUARTER_TURNS[turn]) if turn else grey
            for spot in find_spots(self._search, turned, self._shares[0]):
                anchor = _UNTURN[turn] @ (spot.anchor - (np.array(turned.shape[::-1]) - 1) / 2) + middle
                spot = spot._replace(anchor=anchor, up=_UNTURN[turn] @ spot.up)
                candidates.append(self._candidate(sight, spot, factor, prior))
        return candidates
