"""From a capture to heads in the frame that is published."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from std_msgs.msg import Header

from hough_pose import Estimator, Frame, Head, Tracker
from hough_pose.estimation.describe import seen_by
from hough_pose.geometry.camera import Camera
from hough_pose.sources.messages import seconds
from hough_pose.sources.streams import Capture
from hough_pose.sources.transforms import Transforms
from hough_pose.tracking.attention import faced_target
from hough_pose.tracking.nearest import NearestHead
from hough_pose_ros.parameters import Parameters
from hough_pose_ros.tracking_frame import TrackingFrame

_TF_LEAD = 0.3  # seconds by which TF may be newer than an image; USB cameras deliver in under 0.15


class Result(NamedTuple):
    header: Header
    is_withheld: bool  # `target_frame` cannot be reached, so only what lies in the image may be published
    heads: Sequence[Head]  # in the header's frame
    nearest: Head | None
    attention: Sequence[tuple[str, float]]  # for each head, if there are targets
    image_camera: Camera  # that the heads' pixels refer to
    image_header: Header  # with that camera's frame
    frame: Frame
    frame_header: Header
    in_frame: Sequence[Head]  # the same heads, as they lie in `frame`
    troubles: Sequence[str]


class Pipeline:
    """It lasts as long as the node, so that no id is given twice."""

    def __init__(self, estimator: Estimator, parameters: Parameters, namespace: str) -> None:
        self._parameters = parameters
        self._tracker, self._nearest = Tracker(estimator, namespace.rstrip("/").replace("/", "_")), NearestHead()
        self._fixed, self._target = parameters["fixed_frame"], parameters["target_frame"]
        self._attention_targets = [name for name in parameters["attention_targets"] if name]
        self.frames = tuple(name for name in (self._fixed, self._target, *self._attention_targets) if name)
        self._tracking_frame = TrackingFrame()
        self._camera_frame_id: str | None = None

    def restart(self, estimator: Estimator) -> None:
        self._tracker.estimator, self._camera_frame_id = estimator, None

    def __call__(self, capture: Capture, transforms: Transforms) -> Result:
        lookups = _Lookups(transforms, capture)
        to_target = lookups.to(self._target, "poses are withheld")
        to_fixed = (
            to_target if self._fixed == self._target else lookups.to(self._fixed, "tracking in the camera's frame")
        )
        heads = in_frame = self._track(capture, to_fixed)
        if capture.color_view:
            heads = [seen_by(head, *capture.color_view) for head in heads]
        if capture.results_from_frame is not None:
            heads = [head.moved(capture.results_from_frame) for head in heads]
        nearest, attention = self._nearest.choose(heads), self._attention(heads, lookups)
        if to_target is not None:
            heads, nearest = [head.moved(to_target) for head in heads], nearest and nearest.moved(to_target)
        return Result(
            header=Header(stamp=capture.header.stamp, frame_id=self._target or capture.frame_id),
            is_withheld=bool(self._target) and to_target is None,
            heads=heads,
            nearest=nearest,
            attention=attention,
            image_camera=capture.color_view[0] if capture.color_view else capture.frame.image_camera(),
            image_header=Header(stamp=capture.header.stamp, frame_id=capture.pixel_frame_id),
            frame=capture.frame,
            frame_header=capture.header,
            in_frame=in_frame,
            troubles=lookups.troubles,
        )

    def _track(self, capture: Capture, to_fixed: np.ndarray | None) -> list[Head]:
        if capture.frame_id != self._camera_frame_id:  # what was tracked is somewhere else now
            self._camera_frame_id = capture.frame_id
            self._tracker.reset()
        frame, to_world = capture.frame, capture.results_from_frame
        if self._fixed:
            from_results = self._tracking_frame.from_camera(to_fixed, frame.stamp or 0)
            to_world = from_results if to_world is None else from_results @ to_world
        frame.world_from_camera, self._tracker.estimator.min_score = to_world, self._parameters["min_score"]
        return self._tracker.update(frame)

    def _attention(self, heads: Sequence[Head], lookups: _Lookups) -> list[tuple[str, float]]:
        found = {
            name: lookups.to(name, f"the attention target '{name}' is left out") for name in self._attention_targets
        }
        places = {name: -to[:3, 3] @ to[:3, :3] for name, to in found.items() if to is not None}
        widest = math.radians(self._parameters["attention_angle"])
        return [faced_target(head, places, widest) for head in heads]


class _Lookups:
    """TF at one capture's stamp, with a note of each doubt."""

    def __init__(self, transforms: Transforms, capture: Capture) -> None:
        self._transforms, self._source, self._stamp = transforms, capture.frame_id, seconds(capture.header.stamp)
        self.troubles: list[str] = []

    def to(self, target: str, otherwise: str) -> np.ndarray | None:
        if not target:
            return None
        found = self._transforms.lookup(target, self._source, self._stamp)
        if found is None:
            self.troubles.append(f"{otherwise}: {self._transforms.fault(target, self._source, self._stamp)}")
        elif self._stamp and (lead := self._transforms.newest(target, self._source) - self._stamp) > _TF_LEAD:
            self.troubles.append(
                f"TF to '{target}' is {lead:.1f} s ahead of the images; poses trail if the clocks differ"
            )
        return found
