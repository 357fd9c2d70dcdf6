"""Runs a colour model of three networks: a search, a small one that places and follows faces, and a large one."""

from __future__ import annotations

from collections.abc import Sequence

from hough_pose.backends.runner import Runner
from hough_pose.estimation.color_finder import ColorFinder
from hough_pose.estimation.finder import Effort, Sight
from hough_pose.estimation.measurement import Measurement
from hough_pose.estimation.spots import find_spots


class ColorCascade(ColorFinder):
    def __init__(self, search: Runner, refine: Runner, follow: Runner, least_share: float, prior: float) -> None:
        super().__init__(search, refine, least_share, prior)
        self._follow = follow

    def find(self, sight: Sight, known: Sequence[Measurement], effort: Effort) -> list[Measurement]:
        grey, factor = self._grey(sight, effort)
        candidates = [self._candidate(sight, spot, factor) for spot in find_spots(self._search, grey, self._shares[0])]
        return self._confirm(sight, candidates, known, effort.is_thorough)
