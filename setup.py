"""Gives a pip install the files that ROS looks for. pyproject.toml has the rest, and colcon uses CMakeLists.txt."""

from pathlib import Path

from setuptools import setup

PACKAGE = "hough_pose_ros"

setup(
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"lib/{PACKAGE}", ["scripts/head_pose"]),
        *(
            (f"share/{PACKAGE}/{folder}", sorted(path.as_posix() for path in Path(folder).glob("*.*")))
            for folder in ("config", "launch", "rviz")
        ),
    ]
)
