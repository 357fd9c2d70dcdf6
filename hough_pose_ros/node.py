"""The head_pose node: depth in, tracked heads out."""

from __future__ import annotations

import argparse
import time
from typing import Any

import rclpy
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from std_msgs.msg import Header

from hough_pose import Estimator, Frame, InputError, Tracker
from hough_pose.estimation.estimator import DEFAULT_MIN_SCORE
from hough_pose_ros.depth_input import DepthInput
from hough_pose_ros.diagnostics import Diagnostics
from hough_pose_ros.outputs import Outputs
from hough_pose_ros.session import ros_session


class HeadPoseNode(Node):
    def __init__(self) -> None:
        super().__init__("head_pose")
        estimator = Estimator(
            self._declare("model", "", "A model folder; empty for the shipped model", read_only=True),
            self._declare("device", "auto", "auto, cpu, cuda or cuda:N", read_only=True),
            self._declare(
                "threads",
                1,
                "For each network on the CPU",
                read_only=True,
                integer_range=[IntegerRange(from_value=1, to_value=64)],
            ),
        )
        unit_range = [FloatingPointRange(from_value=0.0, to_value=1.0)]
        self._declare(
            "min_score", DEFAULT_MIN_SCORE, "Heads that score less are dropped", floating_point_range=unit_range
        )
        self._tracker = Tracker(estimator)
        self._frame_id: str | None = None
        self._outputs = Outputs(self)
        self._diagnostics = Diagnostics(self, estimator.device, lambda: self._input.waiting_for())
        self._input: DepthInput = DepthInput(self, self._process, self._diagnostics.count_fault)
        self.get_logger().info(f"ready on {estimator.device} with the model in {estimator.model.folder}")

    def _declare(self, name: str, default: Any, description: str, **limits: Any) -> Any:
        try:
            return self.declare_parameter(name, default, ParameterDescriptor(description=description, **limits)).value
        except ParameterException as error:
            raise InputError(f"parameter '{name}': {error}") from error

    def _process(self, header: Header, frame: Frame) -> None:
        start = time.perf_counter()
        if header.frame_id != self._frame_id:  # another camera: what was tracked is somewhere else now
            self._frame_id = header.frame_id
            self._tracker.reset()
        self._tracker.estimator.min_score = self.get_parameter("min_score").value
        self._outputs.publish(header, frame, self._tracker.update(frame))
        self._diagnostics.count_frame(time.perf_counter() - start)


def run(arguments: argparse.Namespace) -> None:
    with ros_session(arguments.ros_args):
        rclpy.spin(HeadPoseNode())
