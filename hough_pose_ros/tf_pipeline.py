"""Tells the library's pipeline what TF knows, and puts its results in the frame that is published."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from std_msgs.msg import Header

from hough_pose import Frame, Head, InputError
from hough_pose.behavior.attention import CAMERA
from hough_pose.behavior.events import Event
from hough_pose.geometry.camera import Camera
from hough_pose.pipeline import Observation, Pipeline
from hough_pose.sources.messages import seconds
from hough_pose.sources.streams import Capture
from hough_pose.sources.transforms import Transforms
from hough_pose_ros.parameters import NodeSettings

_TF_LEAD = 0.3  # seconds by which TF may be newer than an image; USB cameras deliver in under 0.15


class StampedResult(NamedTuple):
    header: Header
    is_withheld: bool  # `target_frame` cannot be reached, so only what lies in the image may be published
    heads: Sequence[Head]  # in the header's frame
    nearest: Head | None
    nearest_first: Sequence[Head]  # to the camera
    target_angles: Sequence[float]
    events: Sequence[Event]
    image_camera: Camera  # that the heads' pixels refer to
    image_header: Header  # with that camera's frame
    frame: Frame
    frame_header: Header
    in_frame: Sequence[Head]  # the same heads, as they lie in `frame`
    troubles: Sequence[str]


class TfPipeline:
    def __init__(self, pipeline: Pipeline, settings: NodeSettings) -> None:
        self._pipeline, self._fixed, self._target = pipeline, settings.fixed_frame, settings.target_frame
        self._attention_targets = [name for name in settings.attention_targets if name]
        if CAMERA in self._attention_targets:
            raise InputError(f"attention_targets cannot hold '{CAMERA}', which events use for the camera itself")
        self.frames = tuple(name for name in (self._fixed, self._target, *self._attention_targets) if name)
        self._camera_frame_id: str | None = None

    def __call__(self, capture: Capture, transforms: Transforms) -> StampedResult:
        if capture.frame_id != self._camera_frame_id:  # what was tracked is somewhere else now
            self._camera_frame_id = capture.frame_id
            self._pipeline.reset()
        lookups = _Lookups(transforms, capture)
        to_target = lookups.to(self._target, "poses are withheld")
        to_fixed = (
            to_target if self._fixed == self._target else lookups.to(self._fixed, "tracking in the camera's frame")
        )
        found = {
            name: lookups.to(name, f"the attention target '{name}' is left out") for name in self._attention_targets
        }
        targets = {name: -to[:3, 3] @ to[:3, :3] for name, to in found.items() if to is not None}
        heads, in_frame, nearest, target_angles, events = self._pipeline.track(
            Observation(capture.frame, capture.results_from_frame, capture.color_view, to_fixed, targets)
        )
        order = sorted(range(len(heads)), key=lambda row: heads[row].position @ heads[row].position)
        if to_target is not None:
            heads, nearest = [head.moved(to_target) for head in heads], nearest and nearest.moved(to_target)
        return StampedResult(
            header=Header(stamp=capture.header.stamp, frame_id=self._target or capture.frame_id),
            is_withheld=bool(self._target) and to_target is None,
            heads=heads,
            nearest=nearest,
            nearest_first=[heads[row] for row in order],
            target_angles=target_angles,
            events=events,
            image_camera=capture.color_view[0] if capture.color_view else capture.frame.image_camera(),
            image_header=Header(stamp=capture.header.stamp, frame_id=capture.pixel_frame_id),
            frame=capture.frame,
            frame_header=capture.header,
            in_frame=in_frame,
            troubles=lookups.troubles,
        )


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
