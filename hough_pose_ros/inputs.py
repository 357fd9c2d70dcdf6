"""Subscribes to a camera and to TF, and hands on frames."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from hough_pose import InputError
from hough_pose.sources.messages import info_topic
from hough_pose.sources.streams import Capture, Streams
from hough_pose_ros.pacing import Pacer
from hough_pose_ros.presets import OWN_TOPICS, Topics, likeliest, presets
from hough_pose_ros.subscription import MatchedSubscription

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_TRANSPORTS = {"depth": ("/compressedDepth", "/compressed"), "color": ("/compressed",)}
_MATCH_PERIOD = 0.1
_PRESET_PATIENCE = 5  # periods for which `auto` must see the same preset, since discovery finds topics one by one
_SETTLED_AFTER = 100  # periods after which a running camera is not expected to start another stream


class Inputs:
    def __init__(
        self,
        node: Node,
        camera: str,
        modalities: list[str],
        frames: tuple[str, ...],
        on_capture: Callable[[Capture], None],
        on_fault: Callable[[str], None],
    ) -> None:
        """`frames` are the TF frames that will be looked up."""
        self._node, self._modalities, self._on_capture, self._on_fault = node, modalities, on_capture, on_fault
        self.streams = Streams(self._report, frames)
        self._subscriptions: dict[str, MatchedSubscription] = {}
        self._listeners: list[Any] = []
        remapped = {
            name: topic
            for name, topic in OWN_TOPICS.items()
            if node.resolve_topic_name(topic) != node.resolve_topic_name(topic, only_expand=True)
        }
        self._is_auto, self._preset, self._sightings = camera == "auto" and not remapped, camera, 0
        self._sighted: list[str] = []
        self._subscribe(presets().get(camera, OWN_TOPICS) | remapped)
        self._pacer = Pacer(node, self.streams, self._process)
        # A steady clock keeps it going while simulated time stands still.
        self._matcher = node.create_timer(_MATCH_PERIOD, self._match, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._listen_for_transforms()

    def close(self) -> None:
        self._subscribe({})
        for listener in self._listeners:
            self._node.destroy_subscription(listener)
        self._node.destroy_timer(self._matcher)
        self._pacer.close()

    def waiting_for(self) -> str:
        if self.streams.lacks_depth_info:
            return f"waiting for CameraInfo on {self._subscriptions['depth_info'].topic}"
        if len(self._sighted) > 1:
            return f"there are several cameras ({', '.join(self._sighted)}); choose one with camera:="
        seen = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if any(kind.endswith("Image") for kind in kinds)
            and any(one.node_name != self._node.get_name() for one in self._node.get_publishers_info_by_topic(name))
        ]
        wanted = (f"{name} images on {one.topic}" for name, one in self._subscriptions.items() if name in OWN_TOPICS)
        return f"waiting for {' or '.join(wanted)}; image topics seen: {', '.join(seen) or 'none'}"

    def _subscribe(self, topics: Topics) -> None:
        for subscription in self._subscriptions.values():
            subscription.close()
        self._subscriptions = {}
        self.streams.forget_cameras()
        for name in (name for name in self._modalities if name in topics):
            # The calibration comes first, so that it is also read first when both are waiting.
            on_info, on_image = partial(self._receive_info, name), partial(self._receive_image, name)
            self._subscriptions[f"{name}_info"] = MatchedSubscription(
                self._node, CameraInfo, info_topic(topics[name]), on_info
            )
            self._subscriptions[name] = MatchedSubscription(
                self._node, Image, topics[name], on_image, _TRANSPORTS[name]
            )
        if topics and not self._subscriptions:
            raise InputError(f"the {self._preset} camera has no {self._modalities[0]} image")

    def _match(self) -> None:
        published = {name: subscription.match() for name, subscription in self._subscriptions.items()}
        for name in self._modalities:
            stream = getattr(self.streams, name)
            stream.is_expected, stream.expects_info = published.get(name, False), published.get(f"{name}_info", False)
        if self._is_auto:
            self._choose_preset(self.streams.depth.is_expected or self.streams.color.is_expected)
        self._listen_for_transforms()

    def _choose_preset(self, has_camera: bool) -> None:
        """Also when a camera has gone, or has started only one of its streams so far."""
        if has_camera and (self._preset == "auto" or self._sightings > _SETTLED_AFTER):
            return
        published = {name for name, _ in self._node.get_topic_names_and_types()}

        def is_published(topic: str) -> bool:
            names = (self._node.resolve_topic_name(topic) + ending for ending in ("", *_TRANSPORTS["depth"]))
            return any(name in published and self._node.count_publishers(name) for name in names)

        is_own = not has_camera and any(is_published(OWN_TOPICS[name]) for name in self._modalities)
        sighted = ["auto"] if is_own else likeliest(self._modalities, is_published)
        self._sighted, self._sightings = sighted, self._sightings + 1 if sighted == self._sighted else 0
        if len(sighted) == 1 and sighted[0] != self._preset and (is_own or self._sightings >= _PRESET_PATIENCE):
            self._preset = sighted[0]
            self._subscribe(presets().get(self._preset, OWN_TOPICS))
            self._node.get_logger().info(f"reading the topics of camera '{self._preset}'")

    def _listen_for_transforms(self) -> None:
        """A robot's /tf carries hundreds of messages a second, so it is read only once something needs it."""
        if not self._listeners and (self.streams.needs_transforms or len(self._modalities) > 1):
            self._listeners.append(
                self._node.create_subscription(TFMessage, "/tf_static", partial(self._receive_tf, True), LATCHED)
            )
        if len(self._listeners) == 1 and self.streams.needs_transforms:
            self._listeners.append(
                self._node.create_subscription(TFMessage, "/tf", partial(self._receive_tf, False), 100)
            )

    def _report(self, name: str, error: InputError) -> None:
        self._on_fault(f"{self._subscriptions[name].topic if name in self._subscriptions else name}: {error}")

    def _receive_tf(self, is_static: bool, message: TFMessage) -> None:
        self.streams.transforms.add(message.transforms, is_static)
        if self.streams.deadline < math.inf:
            self._pacer.poke()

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
