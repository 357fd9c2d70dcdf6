"""A subscription that follows its publishers' quality of service.

A best-effort subscriber loses most large images, and a reliable one cannot hear a best-effort publisher.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription


class MatchedSubscription:
    def __init__(self, node: Node, kind: type, topic: str, callback: Callable[[Any], None], queue: int) -> None:
        self._node, self._queue = node, queue
        self._subscribe: Callable[[QoSProfile], Subscription] = lambda qos: node.create_subscription(
            kind, topic, callback, qos
        )
        self._subscription = self._subscribe(QoSProfile(depth=queue))
        self.topic: str = self._subscription.topic_name

    def match(self) -> None:
        """Call it often: publishers come and go."""
        offers = [publisher.qos_profile for publisher in self._node.get_publishers_info_by_topic(self.topic)]
        if not offers:
            return
        is_reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        is_latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        wanted = QoSProfile(
            depth=self._queue,
            reliability=ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if is_latched else DurabilityPolicy.VOLATILE,
        )
        current = self._subscription.qos_profile
        if (current.reliability, current.durability) != (wanted.reliability, wanted.durability):
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._subscribe(wanted)
