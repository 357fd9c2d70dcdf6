"""Fills the TF buffer.

A robot's /tf carries up to a thousand messages a second. Waking rclpy's executor for each, and building its message
objects, takes a third of a core or more. So they are left in the middleware's queue, and read in batches as bytes.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription
from tf2_msgs.msg import TFMessage

from hough_pose.sources.transforms import Pose, Transforms

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_QUEUE = 1000  # a second of a busy /tf
_CDR_HEADER = 4  # bytes, of which the second says whether the rest is little-endian
_FORMATS = [[struct.Struct(order + fields) for fields in ("I", "iII", "7d")] for order in "><"]


class _NeverExecuted(ReentrantCallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class TfListener:
    def __init__(self, node: Node, transforms: Transforms, on_static: Callable[[], None]) -> None:
        self._node, self._transforms, self._on_static = node, transforms, on_static
        self._static = node.create_subscription(TFMessage, "/tf_static", self._receive_static, LATCHED)
        self._moving: Subscription | None = None

    def close(self) -> None:
        for subscription in filter(None, (self._static, self._moving)):
            self._node.destroy_subscription(subscription)

    def _receive_static(self, message: TFMessage) -> None:
        self._transforms.add(message.transforms, is_static=True)
        self._on_static()

    def read_moving(self) -> None:
        """Subscribes at the first call, so a node that needs no moving transform pays nothing for them."""
        self._moving = self._moving or self._node.create_subscription(
            TFMessage, "/tf", lambda _: None, _QUEUE, callback_group=_NeverExecuted(), raw=True
        )
        with self._moving.handle:
            for _ in range(_QUEUE):
                if not (taken := self._moving.handle.take_message(TFMessage, True)):
                    return
                with suppress(struct.error):  # bytes that are no TFMessage, which ROS itself would drop too
                    for transform in _transforms_in(taken[0]):
                        self._transforms.put(*transform)


def _transforms_in(data: bytes) -> Iterator[tuple[str, str, float, Pose]]:
    """CDR aligns each number to its size, and gives a string a length that counts its final zero."""
    length, header, pose = _FORMATS[data[1] & 1]
    body, at = data[_CDR_HEADER:], length.size
    for _ in range(length.unpack_from(body)[0]):
        sec, nanosec, size = header.unpack_from(body, at)
        at += header.size
        parent, at = body[at : at + size - 1], at + size + -size % 4
        (size,) = length.unpack_from(body, at)
        at += length.size
        child, at = body[at : at + size - 1], at + size + -(at + size) % 8
        yield (
            parent.decode(errors="replace"),
            child.decode(errors="replace"),
            sec + nanosec * 1e-9,
            pose.unpack_from(body, at),
        )
        at += pose.size
