"""Starts and stops rclpy."""

from __future__ import annotations

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.executors import ExternalShutdownException

from hough_pose.errors import InputError


@contextmanager
def ros_session(arguments: Sequence[str] = ()) -> Iterator[None]:
    """Ctrl-C and SIGTERM end the block quietly."""
    try:
        rclpy.init(args=list(arguments))
    except RuntimeError as error:
        raise InputError(f"ROS cannot start with these arguments: {error}") from error
    try:
        yield
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except RuntimeError:
        # A signal shuts rclpy down under whichever call is running, and that call then fails.
        if rclpy.ok():
            raise
    finally:
        # Under `ros2 launch` one Ctrl-C arrives twice, and the second would kill the process as it exits.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        rclpy.try_shutdown()
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # rclpy has just put the old handler back
