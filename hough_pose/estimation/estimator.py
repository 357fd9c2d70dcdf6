"""Finds the heads in one frame."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hough_pose.backends import open_runner, resolve_device
from hough_pose.errors import InputError
from hough_pose.estimation.describe import describe
from hough_pose.estimation.measurement import Measurement
from hough_pose.estimation.refine import Refine
from hough_pose.estimation.search import HEAD_SEPARATION, Candidate, Search
from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera
from hough_pose.head import Head
from hough_pose.model import MANIFEST, Model

DEFAULT_MIN_SCORE = 0.5


class Estimator:
    """Has no memory, so frames may come in any order. `model` is a folder; None is the shipped one."""

    def __init__(self, model: str | Path | None = None, device: str = "auto", threads: int = 1) -> None:
        if threads < 1:
            raise InputError(f"threads must be 1 or more, not {threads}")
        self.model, self.device = Model.open(model), resolve_device(device)
        try:
            search, refine = (self.model.modalities["depth"][name] for name in ("search", "refine"))
            areas = search.settings["least_area"], search.settings["even_area"]
        except KeyError as error:
            raise InputError(f"{self.model.folder / MANIFEST}: the manifest lacks {error}") from error
        self._search = Search(open_runner(self.model, search, self.device, threads), *areas)
        self._refine = Refine(open_runner(self.model, refine, self.device, threads))
        self.min_score = DEFAULT_MIN_SCORE
        """Heads that score less are dropped. Raise it for fewer false heads, and lower it for fewer missed ones."""

    def estimate(self, frame: Frame) -> list[Head]:
        """The frame's heads, best first."""
        return [describe(frame, found) for found in self.select(self.measure(frame, self.search(frame)))]

    def search(self, frame: Frame) -> list[Candidate]:
        return self._search(*self._depth_of(frame))

    def search_again(self, frame: Frame, known: Sequence[Measurement]) -> list[Measurement]:
        """Known heads with the support that the search now gives them, and whatever else it finds."""
        candidates, renewed = self.search(frame), []
        for found in known:
            gaps = [math.dist(candidate.middle, found.middle) for candidate in candidates]
            own = [one.support for one, gap in zip(candidates, gaps, strict=True) if gap <= HEAD_SEPARATION]
            candidates = [one for one, gap in zip(candidates, gaps, strict=True) if gap > HEAD_SEPARATION]
            renewed.append(replace(found, support=max(own, default=self._search.support(0))))
        return renewed + self.measure(frame, candidates)

    def measure(self, frame: Frame, candidates: Sequence[Candidate]) -> list[Measurement]:
        return self._refine(*self._depth_of(frame), candidates)

    def select(self, measurements: Sequence[Measurement]) -> list[Measurement]:
        """Those that are heads, best first and one for each person."""
        kept: list[Measurement] = []
        for found in sorted(measurements, key=lambda found: -found.logit):
            if found.score >= self.min_score and all(
                math.dist(found.middle, other.middle) > HEAD_SEPARATION for other in kept
            ):
                kept.append(found)
        return kept

    def _depth_of(self, frame: Frame) -> tuple[np.ndarray, Camera]:
        if frame.depth is None or frame.depth_camera is None:
            raise InputError(f"the frame has no depth, and the model in {self.model.folder} reads only depth")
        return frame.depth, frame.depth_camera
