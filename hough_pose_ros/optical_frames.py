"""Notices images that name a body frame, in which every pose would be published with its axes swapped."""

from __future__ import annotations

import re

from hough_pose.sources.transforms import Transforms

# A URDF's body links, and the names that Gazebo scopes with them. Azure Kinect's depth_camera_link is optical.
_BODY_NAME = re.compile(r"(^|/)(base|camera)_link(/|$)|::")
_UPRIGHT_NAME = re.compile(r"(^|/)(base_link|base_footprint|odom|map|world)$")  # REP-105's, whose z is up
_STEEPEST = 0.8  # the sine of 53 degrees; a camera that looks up more steeply sees the ceiling


def optical_frame_trouble(frame_id: str, transforms: Transforms) -> str:
    if "optical" in frame_id:
        return ""
    upright = next(filter(_UPRIGHT_NAME.search, transforms.ancestry(frame_id)), None)
    pose = transforms.lookup(upright, frame_id, 0) if upright else None
    if pose is not None and pose[2, 2] > _STEEPEST:
        evidence = f"its z axis points up in '{upright}'"
    elif pose is None and _BODY_NAME.search(frame_id):
        evidence = "its name is that of a body link"
    else:
        return ""
    return f"the images' frame '{frame_id}' is not an optical frame (z forward, y down): {evidence}"
