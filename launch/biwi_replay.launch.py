"""Plays a bag made by `hough-pose bag` through the node, in a loop. RViz draws the true pose beside the estimate."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnProcessExit
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration


def generate_launch_description() -> LaunchDescription:
    play = ["hough-pose", "play", LaunchConfiguration("bag"), "--loop", "--rate", LaunchConfiguration("rate")]
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag's folder"),
            DeclareLaunchArgument("rate", default_value="1.0", description="A multiple of the recorded speed"),
            DeclareLaunchArgument("rviz", default_value="true", description="false to leave RViz out"),
            # The player, the node and RViz are of no use without each other.
            RegisterEventHandler(OnProcessExit(on_exit=lambda *_: Shutdown())),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(Path(__file__).with_name("head_pose.launch.py")))
            ),
            ExecuteProcess(cmd=play, output="screen"),
        ]
    )
