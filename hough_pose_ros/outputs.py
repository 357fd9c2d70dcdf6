"""The node's publishers."""

from __future__ import annotations

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from hough_pose_ros import conversions
from hough_pose_ros.markers import to_markers
from hough_pose_ros.msg import AttentionArray, Event, HeadArray, LandmarksArray, PersonArray
from hough_pose_ros.pictures import Pictures
from hough_pose_ros.tf_listener import LATCHED
from hough_pose_ros.tf_pipeline import StampedResult

_QUEUE, _TF_QUEUE = 10, 100
_EVENT_QUEUE = 100  # a crowd enters all at once
_STALE_AFTER = 1.0

# Most of these cost more than the estimate itself, so they are made only for a listener.
_ON_REQUEST: dict[str, tuple[type, Callable[[StampedResult], Any]]] = {
    "~/heads": (HeadArray, lambda result: conversions.to_heads(result.header, result.heads)),
    "~/attention": (
        AttentionArray,
        lambda result: conversions.to_attention(result.header, result.heads, result.target_angles),
    ),
    "~/people": (PersonArray, lambda result: conversions.to_people(result.header, result.nearest_first)),
    "~/landmarks": (LandmarksArray, lambda result: conversions.to_landmarks(result.header, result.heads)),
    "~/markers": (MarkerArray, lambda result: to_markers(result.header, result.heads)),
}


class Outputs:
    def __init__(self, node: Node, view_frame: str, faces_topic: str) -> None:
        self._node, self._view_frame, self._viewed = node, view_frame, None
        self._faces = None
        if find_spec("hri_msgs"):  # first, since its topic's name may be refused
            from hough_pose_ros.hri import FaceTopics

            self._faces = FaceTopics(node, faces_topic)
        self._pose = node.create_publisher(PoseStamped, "~/pose", _QUEUE)
        self._events = node.create_publisher(Event, "~/events", _EVENT_QUEUE)
        self._transforms = node.create_publisher(TFMessage, "/tf", _TF_QUEUE)
        self._view = node.create_publisher(TFMessage, "/tf_static", LATCHED) if view_frame else None
        self._others = {topic: node.create_publisher(kind, topic, _QUEUE) for topic, (kind, _) in _ON_REQUEST.items()}
        self._pictures = Pictures(node)
        self._header: Header | None = None
        self._silence = node.create_timer(_STALE_AFTER, self._clear, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def close(self) -> None:
        self._clear()
        self._node.destroy_timer(self._silence)
        self._pictures.close()
        if self._faces:
            self._faces.close()
        for publisher in filter(None, (self._pose, self._events, self._transforms, self._view, *self._others.values())):
            self._node.destroy_publisher(publisher)

    def publish(self, result: StampedResult) -> None:
        self._header = result.header
        self._silence.reset()
        if not result.is_withheld:
            self._publish_poses(result)
        for event in result.events:
            self._events.publish(conversions.to_event(result.header, event))
        if self._faces:
            self._faces.publish(result)
        if (
            self._view
            and (not self._viewed or result.frame.depth is not None)
            and self._viewed != result.frame_header.frame_id
        ):
            self._viewed = result.frame_header.frame_id
            self._view.publish(conversions.to_view_frame(result.frame_header, self._view_frame))
        self._pictures.publish(result)

    def _publish_poses(self, result: StampedResult) -> None:
        if result.nearest:
            self._pose.publish(PoseStamped(header=result.header, pose=conversions.to_pose(result.nearest)))
            self._transforms.publish(conversions.to_transforms(result.header, result.heads))
        for topic, publisher in self._others.items():
            if publisher.get_subscription_count():
                publisher.publish(_ON_REQUEST[topic][1](result))

    def _clear(self) -> None:
        """ROS4HRI's clients keep the last list of faces for ever, so a camera that stops must empty it."""
        if self._header and self._faces:
            self._faces.clear(self._header)
        self._header = None
