"""Runs the real node in another process and records what it publishes, for the demo, the soak and the tests."""

from __future__ import annotations

import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from hough_pose.errors import InputError
from hough_pose_ros.play import wait_until

_START_TIMEOUT = 120.0
_QUEUE = 1000


@contextmanager
def recording(topics: Mapping[str, tuple[type, Callable[[Any], None]]]) -> Iterator[Node]:
    """Yields a node that calls each topic's function from a thread of its own."""
    listener, executor = Node("hough_pose_listener", start_parameter_services=False), SingleThreadedExecutor()
    for topic, (kind, callback) in topics.items():
        listener.create_subscription(kind, topic, callback, _QUEUE)
    executor.add_node(listener)
    stop = threading.Event()

    def listen() -> None:
        while not stop.is_set() and listener.context.ok():
            executor.spin_once(timeout_sec=0.05)

    thread = threading.Thread(target=listen)
    thread.start()
    try:
        yield listener
    finally:
        stop.set()
        thread.join()
        executor.shutdown()
        listener.destroy_node()


@contextmanager
def node_process(
    listener: Node, topics: Collection[str], ros_arguments: Sequence[str]
) -> Iterator[subprocess.Popen[bytes]]:
    """Yields once the node publishes the topics."""
    with subprocess.Popen([sys.executable, "-m", "hough_pose_ros", "node", "--ros-args", *ros_arguments]) as process:
        try:
            wait_until(
                lambda: process.poll() is not None or all(map(listener.count_publishers, topics)), _START_TIMEOUT
            )
            if not all(map(listener.count_publishers, topics)):
                raise InputError("the node did not start; its own output says why")
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
    if process.returncode:
        raise InputError(f"the node exited with status {process.returncode}")


@contextmanager
def running_node(topics: Mapping[str, type], *ros_arguments: str) -> Iterator[dict[str, list[Any]]]:
    """Yields a list for each topic, which grows as messages arrive."""
    heard: dict[str, list[Any]] = {topic: [] for topic in topics}
    with (
        recording({topic: (kind, heard[topic].append) for topic, kind in topics.items()}) as listener,
        node_process(listener, topics, ros_arguments),
    ):
        yield heard
