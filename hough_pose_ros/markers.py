"""What RViz draws for each head: its mesh, axes, facing ray, gaze, landmarks and id."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from hough_pose import Head
from hough_pose.outputs.drawing import activity
from hough_pose_ros.conversions import to_points, to_pose

_LIFETIME = Duration(sec=1)  # so that nobody lingers when the camera stops
_AXES = to_points(np.kron(np.diag([0.1, 0.1, 0.1]), [[0], [1]]))
_GAZE_LENGTH, _GAZE_COLOR = 0.8, ColorRGBA(r=0.0, g=1.0, b=1.0, a=0.9)
_MESH = "package://hough_pose_ros/rviz/head.stl"
_AXIS_COLORS = [ColorRGBA(r=r, g=g, b=b, a=1.0) for r, g, b in np.eye(3).repeat(2, 0).tolist()]


def to_markers(header: Header, heads: Sequence[Head]) -> MarkerArray:
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for index, head in enumerate(heads):
        for marker in _markers_of(head):
            marker.header, marker.id, marker.lifetime = header, index, _LIFETIME
            markers.append(marker)
    return MarkerArray(markers=markers)


def _markers_of(head: Head) -> Iterator[Marker]:
    pose, white = to_pose(head), ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
    skin, whole = ColorRGBA(r=0.55, g=0.7, b=0.9, a=0.8), Vector3(x=1.0, y=1.0, z=1.0)
    yield Marker(ns="head", type=Marker.MESH_RESOURCE, mesh_resource=_MESH, pose=pose, scale=whole, color=skin)
    orange = ColorRGBA(r=1.0, g=0.55, b=0.1, a=0.8)
    yield Marker(ns="ray", type=Marker.ARROW, pose=pose, scale=Vector3(x=0.5, y=0.004, z=0.004), color=orange)
    yield Marker(
        ns="axes",
        type=Marker.LINE_LIST,
        pose=pose,
        scale=Vector3(x=0.005),
        color=white,
        points=_AXES,
        colors=_AXIS_COLORS,
    )
    if head.gaze is not None:
        ray = to_points(np.array([head.position, head.position + head.gaze * _GAZE_LENGTH]))
        yield Marker(ns="gaze", type=Marker.ARROW, points=ray, scale=Vector3(x=0.004, y=0.012), color=_GAZE_COLOR)
    above = Pose(position=to_points(head.middle + 0.16 * head.rotation[:, 2])[0])
    label = f"{head.id} {activity(head)}".strip()
    yield Marker(ns="id", type=Marker.TEXT_VIEW_FACING, pose=above, scale=Vector3(z=0.05), color=white, text=label)
    if head.landmarks is not None and head.face_visible:
        yellow, size = ColorRGBA(r=1.0, g=0.9, b=0.0, a=1.0), Vector3(x=0.005, y=0.005, z=0.005)
        yield Marker(
            ns="landmarks", type=Marker.SPHERE_LIST, scale=size, color=yellow, points=to_points(head.landmarks)
        )
