"""Who may import whom."""

import ast

import pytest

from helpers import ROOT

ROS = ("rclpy", "rcl_interfaces", "launch", "hough_pose_ros")
# Each part of the runtime may import only those before it.
LAYERS = [
    *("errors", "settings", "geometry", "frame", "head", "models", "networks", "backends"),
    *(
        "detection",
        "attributes",
        "behavior",
        "estimation",
        "tracking",
        "pipeline",
        "sources",
        "outputs",
        "study",
        "commands",
    ),
]


def imports_in(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.relative_to(ROOT / folder), (prefix + name.name).split(".")) for name in node.names)


@pytest.mark.parametrize(
    ("folder", "banned"),
    [
        ("hough_pose", (*ROS, "hough_pose_train", "scipy", "numba")),
        ("hough_pose_ros", ("hough_pose_train", "torch", "scipy")),
        ("trainer/hough_pose_train", ROS),
    ],
)
def test_the_packages_keep_apart(folder, banned):
    has_no_ros = folder != "hough_pose_ros"
    found = [(path, name) for path, (name, *_) in imports_in(folder)]
    assert found
    assert [one for one in found if one[1] in banned or (has_no_ros and one[1].endswith("_msgs"))] == []


def test_only_the_networks_and_the_back_ends_import_torch():
    assert {path.parts[0] for path, names in imports_in("hough_pose") if names[0] == "torch"} == {
        "networks",
        "backends",
    }


def test_data_flows_one_way_through_the_runtime():
    for path, (package, part, *_) in ((path, [*names, ""]) for path, names in imports_in("hough_pose")):
        own = path.parts[0].removesuffix(".py")
        if package == "hough_pose" and own in LAYERS:
            assert LAYERS.index(part if part in LAYERS else "outputs") <= LAYERS.index(own), f"{path} imports {part}"
