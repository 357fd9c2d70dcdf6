"""Runs a colour model of three networks: a search, a small one that places and follows faces, and a large one."""

from __future__ import annotations

from collections.abc import Sequence

from hough_pose.backends.runner import Runner
from hough_pose.estimation.candidate import Candidate
from hough_pose.estimation.color_finder import ColorFinder
from hough_pose.estimation.finder import Effort, Sight
from hough_pose.estimation.measurement import Measurement
from hough_pose.estimation.spots import find_spots
from hough_pose.geometry.rotations import angle_between

_MOST_PLACINGS = 2


class ColorCascade(ColorFinder):
    """The small network drops what is plainly no face, and frames the rest. The large one then measures each face on
    a plain and a mirrored crop. A tracked face gets the small network alone while that is sure of it.

    `least_logit` and `sure_logit` are the log-odds, with the search's, that the small network must give for a face
    to be kept and to be trusted alone.
    """

    def __init__(
        self,
        search: Runner,
        refine: Runner,
        follow: Runner,
        least_share: float,
        prior: float,
        least_logit: float = -5.0,
        sure_logit: float = 1.0,
    ) -> None:
        super().__init__(search, refine, least_share, prior)
        self._follow, self._least_logit, self._sure_logit = follow, least_logit, sure_logit

    def find(self, sight: Sight, known: Sequence[Measurement], effort: Effort) -> list[Measurement]:
        grey, factor = self._grey(sight, effort)
        candidates = [self._candidate(sight, spot, factor) for spot in find_spots(self._search, grey, self._shares[0])]
        return self._confirm(sight, candidates, known, effort.is_thorough)

    def _look(self, sight: Sight, starts: dict[int, Candidate], handedness: int) -> list[Measurement]:
        followed, framed, unframed = [], [], list(starts.values())
        for placing in range(_MOST_PLACINGS):
            crops = [self._crop(start, handedness < 0, handedness != 0) for start in unframed]
            answers, unframed = zip(unframed, crops, self._pass(self._follow, sight, crops), strict=True), []
            for start, crop, outputs in answers:
                found = self._measurement(outputs, crop, start.support)
                is_centred = self._is_centred(outputs, crop, found)
                if handedness and is_centred and found.logit > self._sure_logit:
                    followed.append(found)
                elif found.logit > self._least_logit:
                    is_last = placing == _MOST_PLACINGS - 1
                    (framed if is_centred or is_last else unframed).append(found.as_candidate())
        return followed + self._measured(sight, framed)

    def _measured(self, sight: Sight, starts: Sequence[Candidate]) -> list[Measurement]:
        crops = [self._crop(start, mirrored, False) for start in starts for mirrored in (False, True)]
        passes = [
            self._measurement(outputs, crops[row], starts[row // 2].support)
            for row, outputs in enumerate(self._pass(self._refine, sight, crops))
        ]
        found = []
        for plain, mirrored in zip(passes[::2], passes[1::2], strict=True):
            if angle_between(plain.rotation, mirrored.rotation) < self._slack(crops[0]):
                found.append(plain.averaged_with(mirrored))
            else:
                better = max(plain, mirrored, key=lambda one: one.verdict)
                found.append(better._replace(verdict=better.verdict - self._DISAGREEMENT))
        return found
