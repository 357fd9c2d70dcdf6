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
from hough_pose.sources.streams import Capture
from hough_pose.sources.transforms import Transforms
from hough_pose.tracking.attention import faced_target
from hough_pose.tracking.nearest import NearestHead
from hough_pose_ros.parameters import Parameters


class Result(NamedTuple):
    header: Header
    heads: Sequence[Head]  # in the header's frame
    nearest: Head | None
    attention: Sequence[tuple[str, float]]  # for each head, if there are targets
    image_camera: Camera  # that the heads' pixels refer to
    frame: Frame
    frame_header: Header
    in_frame: Sequence[Head]  # the same heads, as they lie in `frame`


class Pipeline:
    def __init__(self, estimator: Estimator, parameters: Parameters, namespace: str) -> None:
        self.estimator, self._parameters = estimator, parameters
        self._tracker, self._nearest = Tracker(estimator, namespace.rstrip("/").replace("/", "_")), NearestHead()
        self._fixed, self._target = parameters["fixed_frame"], parameters["target_frame"]
        self._attention_targets = [name for name in parameters["attention_targets"] if name]
        self.frames = tuple(name for name in (self._fixed, self._target, *self._attention_targets) if name)
        self._tracked_in: str | None = None
        self.trouble = ""

    def __call__(self, capture: Capture, transforms: Transforms) -> Result:
        frame, missing = capture.frame, []

        def lookup(name: str) -> np.ndarray | None:
            """From the results' camera frame to the named one."""
            found = transforms.lookup(name, capture.frame_id, frame.stamp or 0) if name else None
            if name and found is None:
                missing.append(name)
            return found

        to_fixed, to_target, to_results = lookup(self._fixed), lookup(self._target), capture.results_from_frame
        if (tracked_in := capture.frame_id if to_fixed is None else self._fixed) != self._tracked_in:
            self._tracked_in = tracked_in  # what was tracked is somewhere else now
            self._tracker.reset()
        frame.world_from_camera = _chained(to_fixed, to_results)
        self.estimator.min_score = self._parameters["min_score"]
        in_frame = self._tracker.update(frame)

        heads = in_frame if to_results is None else [head.moved(to_results) for head in in_frame]
        if capture.color_view:
            heads = [seen_by(head, *capture.color_view) for head in heads]
        nearest = self._nearest.choose(heads)
        places = {name: -to[:3, 3] @ to[:3, :3] for name in self._attention_targets if (to := lookup(name)) is not None}
        widest = math.radians(self._parameters["attention_angle"])
        attention = [faced_target(head, places, widest) for head in heads]
        if to_target is not None:
            heads, nearest = [head.moved(to_target) for head in heads], nearest and nearest.moved(to_target)

        self.trouble = f"no TF links '{capture.frame_id}' and '{missing[0]}'; going on without it" if missing else ""
        header = Header(stamp=capture.header.stamp, frame_id=capture.frame_id if to_target is None else self._target)
        camera = capture.color_view[0] if capture.color_view else frame.image_camera()
        return Result(header, heads, nearest, attention, camera, frame, capture.header, in_frame)


def _chained(outer: np.ndarray | None, inner: np.ndarray | None) -> np.ndarray | None:
    return inner if outer is None else outer if inner is None else outer @ inner
