"""Plays a rosbag2, for machines without `ros2 bag`."""

from __future__ import annotations

import argparse
import importlib
import time
from collections.abc import Callable
from pathlib import Path

import rclpy
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosbags.interfaces import Connection, QosDurability

from hough_pose.errors import InputError
from hough_pose.sources.bag import IMAGE_TYPES, open_bag
from hough_pose_ros.session import ros_session

_QUEUE = 30
_SETTLE = 0.5  # a subscriber learns of a match a little after the publisher does


def _publisher(node: Node, connection: Connection) -> Publisher | None:
    package, _, name = connection.msgtype.rpartition("/")
    try:
        kind = getattr(importlib.import_module(package.partition("/")[0] + ".msg"), name)
    except (ModuleNotFoundError, AttributeError):
        node.get_logger().warning(f"skipping {connection.topic}: its type {connection.msgtype} is not installed")
        return None
    offers = getattr(connection.ext, "offered_qos_profiles", [])
    is_latched = any(offer.durability == QosDurability.TRANSIENT_LOCAL for offer in offers)
    durability = DurabilityPolicy.TRANSIENT_LOCAL if is_latched else DurabilityPolicy.VOLATILE
    return node.create_publisher(kind, connection.topic, QoSProfile(depth=_QUEUE, durability=durability))


def wait_until(is_ready: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not is_ready() and time.monotonic() < deadline and rclpy.ok():
        time.sleep(0.02)
    return is_ready()


def play(node: Node, path: Path, rate: float = 1.0, loop: bool = False, wait: float = 10.0) -> None:
    """Starts once someone listens to an image topic, so that the first frames are not lost."""
    with open_bag(path) as reader:
        publishers = {one.id: publisher for one in reader.connections if (publisher := _publisher(node, one))}
        playable = [one for one in reader.connections if one.id in publishers and one.msgcount]
        if not playable:
            raise InputError("the bag has no message that can be played")
        awaited = [publishers[one.id] for one in playable if one.msgtype in IMAGE_TYPES] or list(publishers.values())
        if wait_until(lambda: any(one.get_subscription_count() for one in awaited), wait):
            time.sleep(_SETTLE)
        else:
            node.get_logger().warning("nobody subscribes; playing anyway")
        while rclpy.ok():
            start = time.monotonic()
            for connection, nanoseconds, data in reader.messages(playable):
                time.sleep(max(0, start + (nanoseconds - reader.start_time) * 1e-9 / rate - time.monotonic()))
                publishers[connection.id].publish(bytes(data))
            if not loop:
                break
        for publisher in publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=2))
            node.destroy_publisher(publisher)


def run(arguments: argparse.Namespace) -> None:
    with ros_session(arguments.ros_args):
        play(Node("hough_pose_player"), arguments.bag, arguments.rate, arguments.loop, arguments.wait)
