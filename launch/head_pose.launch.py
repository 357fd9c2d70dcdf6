"""Starts the head_pose node. With no arguments it hears a bag made by `hough-pose bag`."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

_DEFAULTS = Path(__file__).parents[1] / "config" / "head_pose.yaml"
_ARGUMENTS = {
    "depth_topic": ("depth/image", "The depth image topic"),
    "depth_info_topic": ("", "Its CameraInfo topic; empty for the camera_info beside it"),
    "namespace": ("", "The node's namespace"),
    "params_file": ("", "A YAML file whose values replace those of config/head_pose.yaml"),
    "model": ("", "A model folder; empty for the parameter file's"),
    "device": ("", "auto, cpu, cuda or cuda:N; empty for the parameter file's"),
    "use_sim_time": ("", "true to follow /clock; empty for the parameter file's"),
}


def _node(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    files = [_DEFAULTS, *([Path(given["params_file"]).expanduser()] if given["params_file"] else [])]
    for path in files:
        if not path.is_file():  # launch_ros would only warn, and run on the defaults
            raise FileNotFoundError(f"params_file {path} does not exist")
    types = {"model": str, "device": str, "use_sim_time": bool}
    overrides = {
        name: ParameterValue(LaunchConfiguration(name), value_type=types[name]) for name in types if given[name]
    }
    depth = given["depth_topic"]
    info = given["depth_info_topic"] or "".join(depth.rpartition("/")[:2]) + "camera_info"
    return [
        Node(
            package="hough_pose_ros",
            executable="head_pose",
            namespace=given["namespace"] or None,
            parameters=[*files, overrides] if overrides else files,
            remappings=[("depth/image", depth), ("depth/camera_info", info)],
            output="screen",
        )
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in _ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_node)])
