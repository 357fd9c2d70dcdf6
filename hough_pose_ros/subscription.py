"""A subscription that follows its publishers' type and quality of service.

A best-effort subscriber loses most large images, and a reliable one cannot hear a best-effort publisher.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage

QUEUE = 15  # rides out a stall of half a second
_FLOWING = 0.08  # seconds after a message in which the graph need not be asked


class MatchedSubscription:
    """`endings` name the topics to fall back on while nobody publishes this one, such as /compressed."""

    def __init__(
        self, node: Node, kind: type, topic: str, callback: Callable[[Any], None], endings: Sequence[str] = ()
    ) -> None:
        self._node, self._kind, self._callback = node, kind, callback
        self._subscription = node.create_subscription(kind, topic, self._receive, QUEUE)
        self.topic: str = self._subscription.topic_name
        self._choices = [self.topic + ending for ending in ("", *endings)]
        self._current = (self.topic, kind, True, False)
        self._heard_at = -math.inf

    def _receive(self, message: Any) -> None:
        self._heard_at = time.monotonic()
        self._callback(message)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def match(self) -> bool:
        """Whether anyone publishes. Call it often: publishers come and go."""
        if time.monotonic() - self._heard_at < _FLOWING:
            return True
        for topic in self._choices:
            if offers := self._node.get_publishers_info_by_topic(topic):
                break
        else:
            return False
        kind = CompressedImage if offers[0].topic_type == "sensor_msgs/msg/CompressedImage" else self._kind
        is_reliable = all(offer.qos_profile.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        is_latched = all(offer.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        if self._current != (topic, kind, is_reliable, is_latched):
            self._current = (topic, kind, is_reliable, is_latched)
            quality = QoSProfile(
                depth=QUEUE,
                reliability=ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT,
                durability=DurabilityPolicy.TRANSIENT_LOCAL if is_latched else DurabilityPolicy.VOLATILE,
            )
            self.close()
            self._subscription = self._node.create_subscription(kind, topic, self._receive, quality)
        return True
