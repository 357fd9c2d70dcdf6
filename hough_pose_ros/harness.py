"""Runs the real node in another process and records what it publishes, for the demo and the tests."""

from __future__ import annotations

import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from hough_pose.errors import InputError
from hough_pose_ros.play import wait_until

_START_TIMEOUT = 60.0
_QUEUE = 1000


@contextmanager
def running_node(topics: Mapping[str, type]) -> Iterator[dict[str, list[Any]]]:
    """Yields a list for each topic, which grows as messages arrive."""
    listener, executor = Node("hough_pose_listener"), SingleThreadedExecutor()
    heard: dict[str, list[Any]] = {topic: [] for topic in topics}
    for topic, kind in topics.items():
        listener.create_subscription(kind, topic, heard[topic].append, _QUEUE)
    executor.add_node(listener)
    stop = threading.Event()

    def listen() -> None:
        while not stop.is_set() and listener.context.ok():
            executor.spin_once(timeout_sec=0.05)

    thread = threading.Thread(target=listen)
    with subprocess.Popen([sys.executable, "-m", "hough_pose_ros", "node"]) as process:
        thread.start()
        try:
            wait_until(
                lambda: process.poll() is not None or all(map(listener.count_publishers, topics)), _START_TIMEOUT
            )
            if not all(map(listener.count_publishers, topics)):
                raise InputError("the node did not start; its own output says why")
            yield heard
        finally:
            process.send_signal(signal.SIGTERM)
            stop.set()
            thread.join()
            executor.shutdown()
            listener.destroy_node()
    if process.returncode:
        raise InputError(f"the node exited with status {process.returncode}")
