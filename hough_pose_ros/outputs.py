"""The node's publishers."""

from __future__ import annotations

from collections.abc import Sequence

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from hough_pose import Frame, Head
from hough_pose.outputs.drawing import annotate
from hough_pose.tracking.nearest import NearestHead
from hough_pose_ros import conversions
from hough_pose_ros.markers import to_markers
from hough_pose_ros.msg import HeadArray, LandmarksArray

_QUEUE, _TF_QUEUE = 10, 100


class Outputs:
    def __init__(self, node: Node) -> None:
        self._nearest = NearestHead()
        self._pose = node.create_publisher(PoseStamped, "~/pose", _QUEUE)
        self._heads = node.create_publisher(HeadArray, "~/heads", _QUEUE)
        self._transforms = node.create_publisher(TFMessage, "/tf", _TF_QUEUE)
        self._landmarks = node.create_publisher(LandmarksArray, "~/landmarks", _QUEUE)
        self._markers = node.create_publisher(MarkerArray, "~/markers", _QUEUE)
        self._image = node.create_publisher(Image, "~/image", _QUEUE)

    def publish(self, header: Header, frame: Frame, heads: Sequence[Head]) -> None:
        if nearest := self._nearest.choose(heads):
            self._pose.publish(PoseStamped(header=header, pose=conversions.to_pose(nearest)))
            self._transforms.publish(conversions.to_transforms(header, heads))
        self._heads.publish(conversions.to_heads(header, heads))
        # These cost more than the estimate itself, so they are made only for a listener.
        if self._landmarks.get_subscription_count():
            self._landmarks.publish(conversions.to_landmarks(header, heads))
        if self._markers.get_subscription_count():
            self._markers.publish(to_markers(header, heads))
        if self._image.get_subscription_count():
            self._image.publish(conversions.to_image(header, annotate(frame, heads)))
