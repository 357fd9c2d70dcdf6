"""Finds the heads in one frame."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from hough_pose.backends import open_runner, resolve_device
from hough_pose.backends.batching import in_batches
from hough_pose.backends.runner import Runner
from hough_pose.errors import InputError
from hough_pose.estimation.candidate import HEAD_SEPARATION, Candidate
from hough_pose.estimation.color_cascade import ColorCascade
from hough_pose.estimation.color_finder import on_one_ray
from hough_pose.estimation.depth_finder import DepthFinder
from hough_pose.estimation.describe import describe
from hough_pose.estimation.finder import Effort, Finder, Sight
from hough_pose.estimation.fusion import fuse
from hough_pose.estimation.measurement import Measurement
from hough_pose.estimation.paper_finders import PaperColorFinder, PaperDepthFinder
from hough_pose.estimation.upright_color_finder import UprightColorFinder
from hough_pose.frame import ASSUMED_VIEW_DEGREES, Frame
from hough_pose.geometry.rotations import inverse
from hough_pose.head import Head
from hough_pose.model import MANIFEST, Model

DEFAULT_MIN_SCORE = 0.5
INPUTS = {"auto": ("depth", "color"), "depth": ("depth",), "color": ("color",)}
FINDERS: dict[tuple[str, ...], Callable[..., Finder]] = {
    ("depth_search", "depth_refine"): DepthFinder,
    ("color_search", "color_refine"): UprightColorFinder,
    ("color_search", "color_refine", "color_follow"): ColorCascade,
    ("paper_depth",): PaperDepthFinder,
    ("paper_color",): PaperColorFinder,
}
"""By the networks of a modality's stages. Each takes their runners in order, then their settings."""

_FACING_AWAY = 0.02  # metres by which a face's anchor lies behind the head's middle


class Sightings(NamedTuple):
    """Each half is in its own camera's frame. `heads` is both together, in the frame of the results."""

    by_depth: list[Measurement]
    by_color: list[Measurement]
    heads: list[Measurement]


class Estimator:
    """Has no memory, so frames may come in any order.

    `model` is a folder; None is the shipped one. With `inputs` set to depth or color, the other's weights stay unread.
    """

    def __init__(
        self, model: str | Path | None = None, device: str = "auto", threads: int = 1, inputs: str = "auto"
    ) -> None:
        if threads < 1:
            raise InputError(f"threads must be 1 or more, not {threads}")
        if inputs not in INPUTS:
            raise InputError(f"inputs must be one of {', '.join(INPUTS)}, not '{inputs}'")
        self.model = Model.open(model)
        names = [name for name in INPUTS[inputs] if name in self.model.modalities]
        if not names:
            raise InputError(f"{self.model.folder / MANIFEST}: the manifest lacks '{INPUTS[inputs][0]}'")
        self.device = resolve_device(device, [one for name in names for one in self.model.modalities[name].values()])
        self._runners: list[Runner] = []
        self.finders = {name: self._open_finder(name, threads) for name in names}
        self.min_score = DEFAULT_MIN_SCORE
        """Heads that score less are dropped. Raise it for fewer false heads, and lower it for fewer missed ones."""
        self._has_warned = False

    def _open_finder(self, modality: str, threads: int) -> Finder:
        stages = self.model.modalities[modality].values()
        runners = [open_runner(self.model, stage, self.device, threads) for stage in stages]
        self._runners += runners
        settings = {key: value for stage in stages for key, value in stage.settings.items()}
        try:
            return FINDERS[tuple(stage.network for stage in stages)](*runners, **settings)
        except (KeyError, TypeError) as error:
            raise InputError(f"{self.model.folder / MANIFEST}: the {modality} stages are unusable: {error}") from error

    @property
    def network_seconds(self) -> float:
        return sum(runner.seconds for runner in self._runners)

    def estimate(self, frame: Frame) -> list[Head]:
        """The frame's heads, best first."""
        return [describe(frame, found) for found in self.search(frame).heads]

    def estimate_batch(self, frames: Sequence[Frame]) -> list[list[Head]]:
        """As `estimate` for each, with the networks run on all of them at once. It pays on a GPU."""
        return in_batches(self.estimate, frames) if len(frames) > 1 else [self.estimate(frame) for frame in frames]

    def follow(self, frame: Frame, starts: Sequence[Candidate], handedness: int) -> Sightings:
        """Measures heads near where they are expected, without a search."""
        depth, color = self._sights(frame)
        by_depth = self.finders["depth"].follow(depth, starts, handedness) if depth else []
        by_color = self._look_in_color(frame, color, starts, handedness) if color else []
        return self._combined(frame, by_depth, by_color)

    def search(self, frame: Frame, known: Sightings | None = None, is_thorough: bool = True) -> Sightings:
        """The known heads and whatever else is in the frame."""
        depth, color = self._sights(frame)
        by_depth, by_color, _ = known or ([], [], [])
        if depth:
            by_depth = self._distinct(self.finders["depth"].find(depth, by_depth, Effort()))
        if color:
            across = [one.moved(frame.color_from_results) for one in by_depth]
            effort = Effort(is_thorough, [one.rotation[:, 2] for one in by_color + across])
            by_color = self._distinct(self.finders["color"].find(color, by_color, effort), by_ray=True)
            # Depth finds heads whose faces are too small, dark or turned for the colour search.
            unseen = [
                one.as_candidate()
                for one, there in zip(by_depth, across, strict=True)
                if not any(on_one_ray(there.anchor, face.anchor) for face in by_color)
            ]
            by_color += self._look_in_color(frame, color, unseen, 0)
        return self._combined(frame, by_depth, by_color)

    def _look_in_color(
        self, frame: Frame, color: Sight, starts: Sequence[Candidate], handedness: int
    ) -> list[Measurement]:
        if frame.color_from_results is not None:
            starts = [start.moved(frame.color_from_results) for start in starts]
        ahead = [one for one in starts if one.middle[2] > 0]
        facing = [one for one in ahead if one.to_anchor @ one.middle / one.middle[2] < _FACING_AWAY]
        return self.finders["color"].follow(color, facing, handedness)

    def _combined(self, frame: Frame, by_depth: list[Measurement], by_color: list[Measurement]) -> Sightings:
        by_depth, by_color = self._distinct(by_depth), self._distinct(by_color, by_ray=True)
        if not by_color or frame.depth is None or frame.depth_camera is None:
            return Sightings(by_depth, by_color, by_depth or by_color)
        from_color = inverse(frame.color_from_results)
        faces = [one.moved(from_color) for one in by_color]
        if "depth" in self.finders:
            faces = self._distinct(fuse(by_depth, faces, from_color[:3, 3], Sight(frame.depth, frame.depth_camera)))
        return Sightings(by_depth, by_color, faces)

    def _distinct(self, measurements: Sequence[Measurement], by_ray: bool = False) -> list[Measurement]:
        """Those that are heads, best first and one for each person."""
        kept: list[Measurement] = []
        for found in sorted(measurements, key=lambda found: -found.logit):
            if found.score >= self.min_score and not any(
                on_one_ray(found.anchor, one.anchor)
                if by_ray
                else math.dist(found.middle, one.middle) <= HEAD_SEPARATION
                for one in kept
            ):
                kept.append(found)
        return kept

    def _sights(self, frame: Frame) -> tuple[Sight | None, Sight | None]:
        depth = color = None
        if "depth" in self.finders and frame.depth is not None and frame.depth_camera is not None:
            depth = Sight(frame.depth, frame.depth_camera)
        if "color" in self.finders and frame.color is not None:
            color = Sight(frame.color, frame.image_camera())
            if not frame.is_calibrated and not self._has_warned:
                self._has_warned = True
                logging.getLogger("hough_pose").warning(
                    "the colour camera has no calibration, so distances assume a view %d degrees wide",
                    ASSUMED_VIEW_DEGREES,
                )
        if not depth and not color:
            (needed,) = self.finders
            raise InputError(f"the frame has no {needed} image, and this estimator reads only {needed}")
        return depth, color
