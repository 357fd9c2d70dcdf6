"""Publishes the annotated image and the cloud from a thread, since drawing takes longer than finding the heads."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2

from hough_pose.outputs.drawing import annotate
from hough_pose_ros.conversions import to_cloud, to_image
from hough_pose_ros.tf_pipeline import StampedResult

_QUEUE = 10
_BACKLOG = 4  # frames that may wait to be drawn; further ones are passed over


def _annotated(result: StampedResult) -> Image:
    header = result.frame_header if result.frame.color is None else result.image_header
    return to_image(header, annotate(result.frame, result.in_frame))


_TOPICS: dict[str, tuple[type, Callable[[StampedResult], Any]]] = {
    "~/image": (Image, _annotated),
    "~/cloud": (PointCloud2, lambda result: to_cloud(result.frame_header, result.frame)),
}


class Pictures:
    def __init__(self, node: Node) -> None:
        self._node, self._thread = node, ThreadPoolExecutor(1)
        self._publishers = {topic: node.create_publisher(kind, topic, _QUEUE) for topic, (kind, _) in _TOPICS.items()}
        self._jobs: deque[Future[None]] = deque()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)

    def publish(self, result: StampedResult) -> None:
        while self._jobs and self._jobs[0].done():
            self._jobs.popleft().result()  # or its error would be lost
        watched = [topic for topic, publisher in self._publishers.items() if publisher.get_subscription_count()]
        if watched and len(self._jobs) < _BACKLOG:
            self._jobs.append(self._thread.submit(self._draw, watched, result))

    def _draw(self, topics: list[str], result: StampedResult) -> None:
        for topic in topics:
            self._publishers[topic].publish(_TOPICS[topic][1](result))
