"""Subscribes to a camera and to TF, and hands on frames."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from hough_pose import InputError
from hough_pose.sources.camera_stream import SILENCE, Stream
from hough_pose.sources.messages import is_rectified
from hough_pose.sources.streams import Capture, Streams
from hough_pose_ros.optical_frames import optical_frame_trouble
from hough_pose_ros.pacing import Pacer
from hough_pose_ros.parameters import NodeSettings
from hough_pose_ros.presets import Topics
from hough_pose_ros.subscription import MatchedSubscription
from hough_pose_ros.tf_listener import TfListener
from hough_pose_ros.topic_choice import TRANSPORTS, TopicChoice

_MATCH_PERIOD = 0.1
_LATE = 0.5  # seconds from a stamp to the node's clock; a camera on Wi-Fi takes about half as long
_RECORDED = 3600  # seconds; images that are older are taken for a bag's, which is often played without its clock


class Inputs:
    def __init__(
        self,
        node: Node,
        settings: NodeSettings,
        modalities: list[str],
        frames: tuple[str, ...],
        on_capture: Callable[[Capture], None],
        on_fault: Callable[[str], None],
    ) -> None:
        """`frames` are the TF frames that will be looked up."""
        self._node, self._modalities, self._on_capture, self._on_fault = node, modalities, on_capture, on_fault
        self._choice, self._rectified = TopicChoice(node, settings.camera, modalities), settings.rectified
        self.streams = Streams(self._report, frames, settings.transform_tolerance, settings.depth_scale)
        self._topics: Topics = {}
        self._subscriptions: dict[str, MatchedSubscription] = {}
        with ExitStack() as stack:
            self._pacer = stack.enter_context(closing(Pacer(node, self.streams, self._read_tf, self._process)))
            self._tf = stack.enter_context(closing(TfListener(node, self.streams.transforms, self._wake_if_waiting)))
            stack.callback(self._subscribe, {})
            self._subscribe(self._choice.layout.topics)
            self._read_tf()
            # A steady clock keeps it going while simulated time stands still.
            matcher = node.create_timer(_MATCH_PERIOD, self._match, clock=Clock(clock_type=ClockType.STEADY_TIME))
            stack.callback(node.destroy_timer, matcher)
            self.close = stack.pop_all().close

    def troubles(self, is_idle: bool) -> Iterator[str]:
        now = time.monotonic()
        if self.streams.lacks_depth_info and (is_idle or not self.streams.depth.is_starting):
            yield f"waiting for CameraInfo on {self._subscriptions['depth_info'].topic}"
        elif is_idle:
            yield self._waiting_for()
        yield from self.streams.troubles(now)
        for stream in (self.streams.depth, self.streams.color):
            if stream.recent and now - stream.recent[-1].at < SILENCE:
                yield self._clock_trouble(stream, now)
                yield optical_frame_trouble(stream.frame_id, self.streams.transforms)

    def _waiting_for(self) -> str:
        if rivals := self._choice.rivals:
            return f"there are several cameras ({', '.join(rivals)}); choose one with camera:= or by its topics"
        seen = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if any(kind.endswith("Image") for kind in kinds)
            and any(one.node_name != self._node.get_name() for one in self._node.get_publishers_info_by_topic(name))
        ]
        wanted = (f"{name} images on {self._subscriptions[name].topic}" for name in self._topics)
        return f"waiting for {' or '.join(wanted)}; image topics seen: {', '.join(seen) or 'none'}"

    def _clock_trouble(self, stream: Stream, now: float) -> str:
        clock, last = self._node.get_clock().now().nanoseconds * 1e-9, stream.recent[-1]
        age = clock - (now - last.at) - last.stamp
        if not clock or not last.is_stamped or abs(age) < _LATE or age > _RECORDED:  # simulated time starts at 0
            return ""
        return f"the {stream.label} stamps are {abs(age):.1f} s {'behind' if age > 0 else 'ahead of'} the node's clock"

    def _subscribe(self, topics: Topics) -> None:
        """Leaves a stream alone whose topic stays the same."""
        for name in (name for name in self._modalities if topics.get(name) != self._topics.get(name)):
            for key in self._subscriptions.keys() & {name, f"{name}_info"}:
                self._subscriptions.pop(key).close()
            self.streams.forget(name)
            if name not in topics:
                continue
            # The calibration comes first, so that it is also read first when both are waiting.
            on_info, on_image = partial(self._receive_info, name), partial(self._receive_image, name)
            info = MatchedSubscription(self._node, CameraInfo, self._choice.info_topic(name), on_info)
            image = MatchedSubscription(self._node, Image, topics[name], on_image, TRANSPORTS[name])
            self._subscriptions |= {f"{name}_info": info, name: image}
            by_name = self._rectified == "auto" and is_rectified(image.topic)
            getattr(self.streams, name).is_rectified = by_name or self._rectified in (name, "both")
        self._topics = topics

    def _match(self) -> None:
        published = {name: subscription.match() for name, subscription in self._subscriptions.items()}
        for name in self._modalities:
            stream = getattr(self.streams, name)
            stream.is_expected, stream.expects_info = published.get(name, False), published.get(f"{name}_info", False)
        self._choice.update([name for name in self._topics if published[name]])
        if (topics := self._choice.layout.topics) != self._topics:
            self._subscribe(topics)
            self._node.get_logger().info(f"reading {' and '.join(self._subscriptions[name].topic for name in topics)}")
        self._read_tf()

    def _read_tf(self) -> None:
        if self.streams.needs_transforms:
            self._tf.read_moving()

    def _wake_if_waiting(self) -> None:
        if self.streams.deadline < math.inf:
            self._pacer.poke()

    def _report(self, name: str, error: InputError) -> None:
        self._on_fault(f"{self._subscriptions[name].topic if name in self._subscriptions else name}: {error}")

    def _receive_info(self, name: str, info: CameraInfo) -> None:
        self.streams.add_info(name, info)
        self._pacer.poke()

    def _receive_image(self, name: str, image: Any) -> None:
        self.streams.add_image(name, image, time.monotonic())
        self._pacer.poke()

    def _process(self, capture: Capture) -> None:
        try:
            self._on_capture(capture)
        except InputError as error:
            self._report("color" if capture.frame.depth is None else "depth", error)
