"""Turns the depth image and camera_info topics into frames."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from hough_pose import Camera, Frame, InputError
from hough_pose.sources.messages import camera_of, depth_frame
from hough_pose_ros.subscription import MatchedSubscription

_QUEUE = 5  # rides out a stall of a sixth of a second, and bounds the delay under overload
_MATCH_PERIOD = 0.1


class DepthInput:
    def __init__(self, node: Node, on_frame: Callable[[Header, Frame], None], on_fault: Callable[[str], None]) -> None:
        self._node, self._on_frame, self._on_fault = node, on_frame, on_fault
        self._camera: Camera | None = None
        self._waiting: deque[Image] = deque(maxlen=_QUEUE)
        self._images = MatchedSubscription(node, Image, "depth/image", self._receive_image, _QUEUE)
        self._infos = MatchedSubscription(node, CameraInfo, "depth/camera_info", self._receive_info, _QUEUE)
        node.create_timer(_MATCH_PERIOD, self._match, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def waiting_for(self) -> str:
        if self._waiting:
            return f"waiting for CameraInfo on {self._infos.topic}"
        topics = self._node.get_topic_names_and_types()
        seen = [
            name for name, kinds in topics if "sensor_msgs/msg/Image" in kinds and self._is_published_by_others(name)
        ]
        return f"waiting for depth images on {self._images.topic}; image topics seen: {', '.join(seen) or 'none'}"

    def _is_published_by_others(self, topic: str) -> bool:
        return any(
            publisher.node_name != self._node.get_name() for publisher in self._node.get_publishers_info_by_topic(topic)
        )

    def _match(self) -> None:
        self._images.match()
        self._infos.match()

    def _receive_info(self, info: CameraInfo) -> None:
        try:
            self._camera = camera_of(info)
        except InputError as error:
            self._on_fault(f"{self._infos.topic}: {error}")
        self._deliver()

    def _receive_image(self, image: Image) -> None:
        self._waiting.append(image)
        self._deliver()

    def _deliver(self) -> None:
        while self._camera and self._waiting:
            image = self._waiting.popleft()
            try:
                self._on_frame(image.header, depth_frame(image, self._camera))
            except InputError as error:
                self._on_fault(f"{self._images.topic}: {error}")
