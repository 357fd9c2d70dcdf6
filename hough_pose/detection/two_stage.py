"""The shipped models' two stages: a search proposes heads, and passes over their crops confirm and measure them."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hough_pose.backends.runner import Runner
from hough_pose.detection.detections import Detections
from hough_pose.detection.detector import CameraImage, Detector
from hough_pose.detection.proposal import Proposal
from hough_pose.geometry.rotations import angle_between
from hough_pose.models.tuning import PassTuning

_FURTHER_PASSES = 2
_BATCH = 32  # heads; bounds the memory that a crowd takes


class Pass(NamedTuple):
    """One run of a refine network, with a row for each crop."""

    found: Detections
    is_centred: np.ndarray  # the head lay about where its crop expected it
    is_framed: np.ndarray  # well enough to be averaged in, and not only to place the next crop
    agree_within: np.ndarray | float  # radians


class TwoStageDetector(Detector):
    def __init__(self, refine: Runner, tuning: PassTuning, unseen_logit: float) -> None:
        """`unseen_logit` is the search's log-odds for a head that it did not find."""
        self._refine, self._passes, self._unseen_logit = refine, tuning, unseen_logit

    @abstractmethod
    def _pass(
        self,
        network: Runner,
        image: CameraImage,
        proposals: Sequence[Proposal],
        mirrored: Sequence[bool],
        is_tracked: bool,
    ) -> Pass: ...

    @abstractmethod
    def _is_same_head(self, places: np.ndarray, known: Detections) -> np.ndarray:
        """With a row for each proposed place and a column for each known head."""

    def _confirmed(
        self, image: CameraImage, proposals: Sequence[Proposal], known: Detections, is_thorough: bool
    ) -> Detections:
        """Known heads with the log-odds that the search now gives them, and whatever else it found."""
        if len(known):
            is_own = self._is_same_head(np.reshape([one.skull_centre for one in proposals], (-1, 3)), known)
            logits = np.where(is_own, np.reshape([one.search_logit for one in proposals], (-1, 1)), -np.inf)
            known = known.copy()
            unseen = self._unseen_logit if is_thorough else known.search_logit
            known.search_logit = np.where(is_own.any(0), logits.max(0, initial=-np.inf), unseen)
            proposals = [one for one, own in zip(proposals, is_own.any(1), strict=True) if not own]
        return Detections.joined([known, self.refine(image, proposals)])

    def refine(self, image: CameraImage, proposals: Sequence[Proposal], flip: int = 0) -> Detections:
        parts = (proposals[first : first + _BATCH] for first in range(0, len(proposals), _BATCH))
        return Detections.joined([self._refine_batch(image, part, flip) for part in parts])

    def _is_settled(self, first: Pass, flip: int) -> np.ndarray:
        return first.is_centred & (first.found.logit > (self._passes.sure_logit if flip else math.inf))

    def _refine_batch(self, image: CameraImage, proposals: Sequence[Proposal], flip: int) -> Detections:
        """Each pass at a head is centred on the one before and mirrors it. Two that agree are averaged."""
        mirrored, hopeless = flip < 0, self._passes.hopeless_logit
        first = self._pass(self._refine, image, proposals, [mirrored] * len(proposals), bool(flip))
        found, can_pair = first.found, first.is_framed
        rows = np.flatnonzero((found.logit > hopeless) & ~self._is_settled(first, flip))
        for _ in range(_FURTHER_PASSES):
            if not len(rows):
                return found
            last, mirrored = found[rows], not mirrored
            new, _, _, agree_within = self._pass(
                self._refine, image, last.proposals(), [mirrored] * len(rows), bool(flip)
            )
            agrees = can_pair[rows] & (angle_between(new.rotation, last.rotation) < agree_within)
            new[agrees] = new[agrees].averaged_with(last[agrees])
            found[rows], can_pair = new, np.ones(len(found), bool)
            rows = rows[~agrees & (new.logit > hopeless)]
        found.refine_logit[rows] -= self._passes.disagreement
        return found


def log_ratio(amount: float, least: float, even: float) -> float:
    """The search's log-odds for a mode that gathered `amount`."""
    return math.log(max(amount, least) / even)
