"""The one path from a frame to its results, for the node and the commands alike."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hough_pose.behavior.attention import nearest_target, target_angles
from hough_pose.behavior.events import Event, People
from hough_pose.behavior.nearest import NearestHead
from hough_pose.estimation.describe import seen_by
from hough_pose.estimation.estimator import Estimator
from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera
from hough_pose.head import Head
from hough_pose.settings import Settings
from hough_pose.tracking.tracker import Tracker
from hough_pose.tracking.tracking_frame import TrackingFrame


class Observation(NamedTuple):
    """A frame, and what else is known at its moment. Results are in one camera's frame for a whole recording."""

    frame: Frame
    results_from_frame: np.ndarray | None = None  # while the other camera stands in for that one
    color_view: tuple[Camera, np.ndarray | None] | None = None  # for `seen_by`, while the colour image is missing
    fixed_from_results: np.ndarray | None = None  # where a moving camera is, when that is known
    targets: Mapping[str, np.ndarray] = {}  # places that heads may face, in the results' frame


class Result(NamedTuple):
    heads: Sequence[Head]  # in the results' frame
    in_frame: Sequence[Head]  # the same heads as they lie in the frame's images, for drawing
    nearest: Head | None
    target_angles: Sequence[float]  # for each head, radians to the target that it most nearly looks at, or pi
    events: Sequence[Event]


class Pipeline:
    """`settings` may be replaced while it runs, and those that are live then apply."""

    def __init__(self, settings: Settings, id_suffix: str = "") -> None:
        self.settings = settings
        self._tracker = Tracker(Estimator.from_settings(settings), id_suffix, settings)
        self._nearest, self._tracking_frame = NearestHead(), TrackingFrame()
        self._people = People()

    @property
    def estimator(self) -> Estimator:
        return self._tracker.estimator

    def reload(self) -> None:
        """Reads the model again. Ids go on from where they were."""
        self._tracker.estimator = Estimator.from_settings(self.settings)
        self.reset()

    def reset(self) -> None:
        """Before another recording or camera. No id is used again."""
        self._tracker.reset()
        self._people = People()

    def track(self, observation: Observation) -> Result:
        """For one camera's frames, in order."""
        frame, to_world = observation.frame, observation.results_from_frame
        from_results = self._tracking_frame.from_camera(observation.fixed_from_results, frame.stamp or 0)
        if from_results is not None:
            to_world = from_results if to_world is None else from_results @ to_world
        frame.world_from_camera = to_world
        self.estimator.take(self.settings)
        in_frame = self._tracker.update(frame)
        heads, angles = _in_results(observation, in_frame)
        events = self._people.update(self._tracker.stamp, heads, angles, self.settings)
        return self._result(heads, in_frame, angles, events)

    def estimate(self, observations: Sequence[Observation]) -> list[Result]:
        """For frames that have nothing to do with each other."""
        self.estimator.take(self.settings)
        results = []
        for observation, in_frame in zip(
            observations, self.estimator.estimate_batch([one.frame for one in observations]), strict=True
        ):
            heads, angles = _in_results(observation, in_frame)
            for head, to_targets in zip(heads, angles, strict=True):
                head.target = nearest_target(to_targets, self.settings.attention_radians)
            results.append(self._result(heads, in_frame, angles, []))
        return results

    def _result(
        self, heads: list[Head], in_frame: list[Head], angles: list[dict[str, float]], events: list[Event]
    ) -> Result:
        for head, drawn in zip(heads, in_frame, strict=True):
            drawn.looks_at_camera, drawn.target = head.looks_at_camera, head.target
        least = [min(one.values(), default=math.pi) for one in angles]
        return Result(heads, in_frame, self._nearest.choose(heads), least, events)


def _in_results(observation: Observation, heads: list[Head]) -> tuple[list[Head], list[dict[str, float]]]:
    """The heads in the results' frame, and each one's angles to the targets."""
    if observation.color_view:
        heads = [seen_by(head, *observation.color_view) for head in heads]
    to_results = observation.results_from_frame
    heads = heads if to_results is None else [head.moved(to_results) for head in heads]
    return heads, [target_angles(head, observation.targets) for head in heads]
