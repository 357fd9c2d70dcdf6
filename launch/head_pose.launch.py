"""Starts the head_pose node. With no arguments it hears a known driver, or a bag made by `hough-pose bag`."""

from pathlib import Path

from ament_index_python.packages import get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from hough_pose.sources.messages import info_topic

_SHARE = Path(__file__).parents[1]
_PARAMETERS = {
    "camera": (str, "A preset of config/cameras.yaml, auto or none"),
    "inputs": (str, "auto, depth or color"),
    "depth_scale": (float, "Metres for a unit of integer depth"),
    "rectified": (str, "Which images are rectified: auto, none, depth, color or both"),
    "model": (str, "A model folder"),
    "device": (str, "auto, cpu, cuda or cuda:N"),
    "eyes": (bool, "false to leave gaze frames and attention to the head"),
    "remember_seconds": (float, "For how long someone who is gone can get their id back; 0 keeps no appearance"),
    "fixed_frame": (str, "A TF frame to track in while the camera moves"),
    "target_frame": (str, "A TF frame to publish in"),
    "attention_targets": (list[str], "TF frames that people may look at, such as [screen, door]"),
    "faces_topic": (str, "The base of ROS4HRI's topics, such as /humans/faces"),
    "use_sim_time": (bool, "true to follow /clock"),
}
_ARGUMENTS = {
    "depth_topic": ("depth/image", "The depth image topic"),
    "depth_info_topic": ("", "Its CameraInfo topic; empty for the camera_info beside it"),
    "color_topic": ("color/image", "The colour image topic"),
    "color_info_topic": ("", "Its CameraInfo topic; empty for the camera_info beside it"),
    "namespace": ("", "The node's namespace"),
    "params_file": ("", "A YAML file whose values replace those of config/head_pose.yaml"),
    "rviz": ("false", "true to also start RViz"),
    **{name: ("", f"{text}; empty for the parameter file's") for name, (_, text) in _PARAMETERS.items()},
}


def _nodes(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    files = [
        _SHARE / "config/head_pose.yaml",
        *([Path(given["params_file"]).expanduser()] if given["params_file"] else []),
    ]
    for path in files:
        if not path.is_file():  # launch_ros would only warn, and run on the defaults
            raise FileNotFoundError(f"params_file {path} does not exist")
    overrides: dict[str, object] = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, (kind, _) in _PARAMETERS.items()
        if given[name]
    }
    remappings = []
    for name in ("depth", "color"):
        image = given[f"{name}_topic"]
        remappings += [
            (f"{name}/image", image),
            (f"{name}/camera_info", given[f"{name}_info_topic"] or info_topic(image)),
        ]

    namespace, viewers = given["namespace"] or None, []
    wants_rviz = given["rviz"].lower() in ("true", "1")
    if wants_rviz and "rviz2" not in get_packages_with_prefixes():  # launch would crash, and leave the node running
        viewers.append(LogInfo(msg="rviz2 is not installed, so the node runs without it"))
    elif wants_rviz:
        # The camera's frame is not known before its first image, so the node gives RViz one with a known name.
        overrides["view_frame"] = view = f"{given['namespace'].strip('/')}/head_pose_view".lstrip("/")
        arguments = ["--display-config", str(_SHARE / "rviz/head_pose.rviz"), "--fixed-frame", view]
        clock = [{"use_sim_time": overrides.get("use_sim_time", False)}]
        viewers.append(
            Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=arguments, parameters=clock)
        )
    node = Node(
        package="hough_pose_ros",
        executable="head_pose",
        namespace=namespace,
        parameters=[*files, overrides] if overrides else files,
        remappings=remappings,
        output="screen",
    )
    return [node, *viewers]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in _ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])
