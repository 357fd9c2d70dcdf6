"""Finds the heads in one frame."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hough_pose.attributes.appearance import AppearanceReader, View, shape_views
from hough_pose.attributes.attribute import Attribute
from hough_pose.backends import open_runner, resolve_device
from hough_pose.backends.batching import in_batches
from hough_pose.backends.runner import Runner
from hough_pose.behavior.attention import looks_at_camera
from hough_pose.detection.color import on_one_ray
from hough_pose.detection.detections import NOBODY, Detections
from hough_pose.detection.detector import CameraImage, Detector, SearchOptions
from hough_pose.detection.proposal import HEAD_SEPARATION, Proposal
from hough_pose.errors import InputError, naming
from hough_pose.estimation.describe import describe
from hough_pose.estimation.fusion import fuse
from hough_pose.frame import ASSUMED_VIEW_DEGREES, Frame
from hough_pose.geometry.rotations import inverse
from hough_pose.head import Head
from hough_pose.models.manifest import MANIFEST, Model
from hough_pose.models.registry import Component, components_of
from hough_pose.settings import INPUTS, Settings

_FACING_AWAY = 0.02  # metres by which the face's centre lies behind the skull's, at about 115 degrees of yaw


class FrameDetections(NamedTuple):
    """Each modality's are in its own camera's frame. `heads` is both together, in the frame of the results."""

    by_depth: Detections = NOBODY
    by_color: Detections = NOBODY
    heads: Detections = NOBODY


class Estimator:
    """Has no memory, so frames may come in any order.

    `model` is a folder; None is the shipped one. With `inputs` set to depth or color, the other's weights stay unread.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        device: str = "auto",
        threads: int = 1,
        inputs: str = "auto",
        eyes: bool = True,
    ) -> None:
        self._settings = Settings(inputs=inputs, threads=threads, eyes=eyes)
        self.min_score = self._settings.min_score
        """Heads that score less are dropped. Raise it for fewer false heads, and lower it for fewer missed ones."""
        self.model = Model.open(model)
        names = [name for name in INPUTS[inputs] if name in self.model.modalities]
        if not names:
            raise InputError(f"{self.model.folder / MANIFEST}: the manifest lacks '{INPUTS[inputs][0]}'")
        self.device = resolve_device(device, [one for name in names for one in self.model.modalities[name].values()])
        self._runners: list[Runner] = []
        self.detectors: dict[str, Detector] = {}
        self._attributes: list[tuple[str, Attribute]] = []
        self._appearance: AppearanceReader | None = None
        for name in names:
            with naming(self.model.folder / MANIFEST):
                components = components_of(name, [stage.network for stage in self.model.modalities[name].values()])
            for component in components:
                if component.switch and not getattr(self._settings, component.switch):
                    continue
                if component.is_on_demand:
                    self._appearance = self._open(component, threads)
                elif component.is_attribute:
                    self._attributes.append((name, self._open(component, threads)))
                else:
                    self.detectors[name] = self._open(component, threads)
        self._has_warned = False

    @classmethod
    def from_settings(cls, settings: Settings) -> Estimator:
        estimator = cls(settings.model, settings.device, settings.threads, settings.inputs, settings.eyes)
        estimator.take(settings)
        return estimator

    def take(self, settings: Settings) -> None:
        """Those of the settings that may change while frames are processed."""
        self._settings, self.min_score = settings, settings.min_score

    def _open(self, component: Component, threads: int) -> Any:
        by_network = {stage.network: stage for stage in self.model.modalities[component.modality].values()}
        stages = [by_network[network] for network in component.networks]
        runners = [open_runner(self.model, stage, self.device, threads) for stage in stages]
        self._runners += runners
        try:
            return component.build(*runners, **{key: value for one in stages for key, value in one.settings.items()})
        except TypeError as error:
            path = self.model.folder / MANIFEST
            raise InputError(f"{path}: the {component.modality} settings are unusable: {error}") from error

    @property
    def network_seconds(self) -> float:
        return sum(runner.seconds for runner in self._runners)

    def estimate(self, frame: Frame) -> list[Head]:
        """The frame's heads, best first."""
        for head in (heads := self.describe(frame, self.search(frame).heads)):
            head.looks_at_camera = looks_at_camera(head, self._settings)
        return heads

    def estimate_batch(self, frames: Sequence[Frame]) -> list[list[Head]]:
        """As `estimate` for each, with the networks run on all of them at once. It pays on a GPU."""
        return in_batches(self.estimate, frames) if len(frames) > 1 else [self.estimate(frame) for frame in frames]

    def describe(self, frame: Frame, found: Detections) -> list[Head]:
        """The heads that users get, with all that the per-face stages add."""
        heads = describe(frame, found)
        for modality, attribute in self._attributes:
            if heads and getattr(frame, modality) is not None:
                attribute(frame, heads)
        return heads

    def views(self, frame: Frame, found: Detections) -> list[View | None]:
        """What each head looks like, where that can be told."""
        if frame.color is not None and "color" in self.detectors:
            return self._appearance(frame, found) if self._appearance else [None] * len(found)
        return shape_views(found)

    def follow(self, frame: Frame, proposals: Sequence[Proposal], flip: int) -> FrameDetections:
        """Measures heads near where they are expected, without a search."""
        depth, color = self._images(frame)
        by_depth = self.detectors["depth"].refine(depth, proposals, flip) if depth else NOBODY
        by_color = self._refine_in_color(frame, color, proposals, flip) if color else NOBODY
        return self._combined(frame, by_depth, by_color)

    def search(self, frame: Frame, known: FrameDetections | None = None, is_thorough: bool = True) -> FrameDetections:
        """The known heads and whatever else is in the frame."""
        depth, color = self._images(frame)
        by_depth, by_color, _ = known or FrameDetections()
        if depth:
            by_depth = self._distinct(self.detectors["depth"].detect(depth, by_depth, SearchOptions()))
        if color:
            across = by_depth.moved(frame.color_from_results)
            options = SearchOptions(is_thorough, [*by_color.rotation[..., 2], *across.rotation[..., 2]])
            by_color = self._distinct(self.detectors["color"].detect(color, by_color, options), by_ray=True)
            if len(by_depth):  # it finds heads whose faces are too small, dark or turned for the colour search
                unseen = by_depth[~on_one_ray(across.face_centre, by_color.face_centre).any(1)]
                by_color = Detections.joined([by_color, self._refine_in_color(frame, color, unseen.proposals(), 0)])
        return self._combined(frame, by_depth, by_color)

    def _refine_in_color(
        self, frame: Frame, color: CameraImage, proposals: Sequence[Proposal], flip: int
    ) -> Detections:
        moved = (one.moved(frame.color_from_results) for one in proposals)
        ahead = (one for one in moved if one.skull_centre[2] > 0)
        facing = [one for one in ahead if one.to_face @ one.skull_centre / one.skull_centre[2] < _FACING_AWAY]
        return self.detectors["color"].refine(color, facing, flip)

    def _combined(self, frame: Frame, by_depth: Detections, by_color: Detections) -> FrameDetections:
        by_depth, by_color = self._distinct(by_depth), self._distinct(by_color, by_ray=True)
        if not len(by_color) or frame.depth is None or frame.depth_camera is None:
            return FrameDetections(by_depth, by_color, by_depth if len(by_depth) else by_color)
        from_color = inverse(frame.color_from_results)
        faces = by_color.moved(from_color)
        if detector := self.detectors.get("depth"):
            depth = CameraImage(frame.depth, frame.depth_camera)
            faces = self._distinct(fuse(by_depth, faces, from_color[:3, 3], depth, detector.real_error))
        return FrameDetections(by_depth, by_color, faces)

    def _distinct(self, found: Detections, by_ray: bool = False) -> Detections:
        """Those that are heads, best first and one for each person."""
        if len(found) < 2:
            return found if not len(found) or found.score[0] >= self.min_score else NOBODY
        order = np.argsort(-found.logit, kind="stable")
        found = found[order[found.score[order] >= self.min_score]]
        if by_ray:
            is_same = on_one_ray(places := found.face_centre, places)
        else:
            is_same = np.linalg.norm((places := found.skull_centre)[:, None] - places, axis=2) <= HEAD_SEPARATION
        kept: list[int] = []
        for row, others in enumerate(is_same.tolist()):
            if not any(others[one] for one in kept):
                kept.append(row)
        return found[kept]

    def _images(self, frame: Frame) -> tuple[CameraImage | None, CameraImage | None]:
        depth = color = None
        if "depth" in self.detectors and frame.depth is not None and frame.depth_camera is not None:
            depth = CameraImage(frame.depth, frame.depth_camera)
        if "color" in self.detectors and frame.color is not None:
            color = CameraImage(frame.color, frame.image_camera())
            if not frame.is_calibrated and not self._has_warned:
                self._has_warned = True
                logging.getLogger("hough_pose").warning(
                    "the colour camera has no calibration, so distances assume a view %d degrees wide",
                    ASSUMED_VIEW_DEGREES,
                )
        if not depth and not color:
            (needed,) = self.detectors
            raise InputError(f"the frame has no {needed} image, and this estimator reads only {needed}")
        return depth, color
