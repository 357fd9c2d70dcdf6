"""The node's parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from hough_pose import InputError
from hough_pose.estimation.estimator import DEFAULT_MIN_SCORE, INPUTS
from hough_pose.frame import MILLIMETRE
from hough_pose.sources.transforms import DEFAULT_TOLERANCE
from hough_pose_ros.presets import preset_names


@dataclass(frozen=True)
class _Declaration:
    default: Any
    description: str
    limits: tuple[float, float] | None = None
    choices: Sequence[str] = ()
    is_live: bool = False


def _declarations() -> dict[str, _Declaration]:
    return {
        "camera": _Declaration("auto", "Whose topics to read", choices=("auto", "none", *preset_names())),
        "inputs": _Declaration("auto", "Which images to use", choices=tuple(INPUTS)),
        "depth_scale": _Declaration(MILLIMETRE, "Metres for a unit of integer depth", (1e-6, 0.1)),
        "rectified": _Declaration(
            "auto",
            "Which images are rectified; auto goes by the topics' names",
            choices=("auto", "none", "depth", "color", "both"),
        ),
        "model": _Declaration("", "A model folder; empty for the shipped model"),
        "device": _Declaration("auto", "auto, cpu, cuda or cuda:N"),
        "threads": _Declaration(1, "For each network on the CPU", (1, 64)),
        "min_score": _Declaration(DEFAULT_MIN_SCORE, "Heads that score less are dropped", (0.0, 1.0), is_live=True),
        "fixed_frame": _Declaration("", "A TF frame to track in while the camera moves, such as odom"),
        "target_frame": _Declaration("", "A TF frame to publish in, such as base_link; empty for the camera's"),
        "transform_tolerance": _Declaration(
            DEFAULT_TOLERANCE, "Seconds that a moving transform may lie from an image's stamp", (0.0, 3600.0)
        ),
        "attention_targets": _Declaration([""], "TF frames of which ~/attention says which one each head faces"),
        "attention_angle": _Declaration(20.0, "Degrees within which a head faces a target", (0.0, 180.0), is_live=True),
        "faces_topic": _Declaration("humans/faces", "The base of ROS4HRI's topics; /humans/faces leaves a namespace"),
        "view_frame": _Declaration("", "A name under which to publish an upright frame at the camera, for RViz"),
        "autostart": _Declaration(True, "Configure and activate without waiting for a lifecycle manager"),
    }


class Parameters:
    def __init__(self, node: Node) -> None:
        self._node, self._declarations = node, _declarations()
        node.add_on_set_parameters_callback(self._check)
        for name, one in self._declarations.items():
            descriptor = ParameterDescriptor(description=one.description, read_only=not one.is_live)
            descriptor.additional_constraints = f"one of {', '.join(one.choices)}" if one.choices else ""
            if one.limits and isinstance(one.default, float):
                descriptor.floating_point_range = [FloatingPointRange(from_value=one.limits[0], to_value=one.limits[1])]
                descriptor.dynamic_typing = True  # or 30 would be refused for not being 30.0
            elif one.limits:
                descriptor.integer_range = [IntegerRange(from_value=one.limits[0], to_value=one.limits[1])]
            try:
                node.declare_parameter(name, one.default, descriptor)
            except ParameterException as error:
                raise InputError(f"parameter '{name}': {error}") from error

    def __getitem__(self, name: str) -> Any:
        value = self._node.get_parameter(name).value
        return float(value) if isinstance(self._declarations[name].default, float) else value

    def _check(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        for parameter in parameters:
            one = self._declarations.get(parameter.name)
            if one and one.choices and parameter.value not in one.choices:
                return SetParametersResult(successful=False, reason=f"it must be one of {', '.join(one.choices)}")
            if one and one.limits and not _is_within(parameter.value, *one.limits):
                reason = f"it must be a number from {one.limits[0]:g} to {one.limits[1]:g}"
                return SetParametersResult(successful=False, reason=reason)
        return SetParametersResult(successful=True)


def _is_within(value: Any, least: float, most: float) -> bool:
    """rclpy's own check of a range passes NaN, and whatever has another type than the range."""
    return type(value) in (int, float) and least <= value <= most
