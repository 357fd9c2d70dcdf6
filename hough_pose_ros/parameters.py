"""The node's parameters: the library's settings, and those that only a node has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from hough_pose import InputError
from hough_pose.frame import MILLIMETRE
from hough_pose.settings import Settings, setting
from hough_pose.sources.transforms import DEFAULT_TOLERANCE
from hough_pose_ros.presets import preset_names


@dataclass(frozen=True)
class NodeSettings(Settings):
    camera: str = setting("auto", "Whose topics to read", choices=("auto", "none", *preset_names()))
    depth_scale: float = setting(MILLIMETRE, "Metres for a unit of integer depth", (1e-6, 0.1))
    rectified: str = setting(
        "auto",
        "Which images are rectified; auto goes by the topics' names",
        choices=("auto", "none", "depth", "color", "both"),
    )
    fixed_frame: str = setting("", "A TF frame to track in while the camera moves, such as odom")
    target_frame: str = setting("", "A TF frame to publish in, such as base_link; empty for the camera's")
    transform_tolerance: float = setting(
        DEFAULT_TOLERANCE, "Seconds that a moving transform may lie from an image's stamp", (0.0, 3600.0)
    )
    attention_targets: Sequence[str] = setting(
        ("",), "TF frames of which ~/attention says which one each person looks at"
    )
    faces_topic: str = setting("humans/faces", "The base of ROS4HRI's topics; /humans/faces leaves a namespace")
    view_frame: str = setting("", "A name under which to publish an upright frame at the camera, for RViz")
    autostart: bool = setting(True, "Configure and activate without waiting for a lifecycle manager")


class Parameters:
    """Keeps `settings` equal to the node's parameters."""

    def __init__(self, node: Node) -> None:
        self.settings = NodeSettings()
        node.add_on_set_parameters_callback(self._take)
        for one in fields(NodeSettings):
            choices, limits, default = one.metadata["choices"], one.metadata["limits"], one.default
            descriptor = ParameterDescriptor(
                description=one.metadata["description"], read_only=not one.metadata["is_live"]
            )
            descriptor.additional_constraints = f"one of {', '.join(choices)}" if choices else ""
            if limits and isinstance(default, float):
                descriptor.floating_point_range = [FloatingPointRange(from_value=limits[0], to_value=limits[1])]
                descriptor.dynamic_typing = True  # or 30 would be refused for not being 30.0
            elif limits:
                descriptor.integer_range = [IntegerRange(from_value=limits[0], to_value=limits[1])]
            try:
                node.declare_parameter(one.name, list(default) if isinstance(default, tuple) else default, descriptor)
            except ParameterException as error:
                raise InputError(f"parameter '{one.name}': {error}") from error

    def _take(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        """rclpy's own check of a range passes NaN, and whatever has another type than the range."""
        changes = {one.name: one.value for one in parameters if hasattr(self.settings, one.name)}
        try:
            self.settings = replace(self.settings, **changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
