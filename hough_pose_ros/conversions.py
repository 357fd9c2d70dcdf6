"""Heads as ROS messages. Values pass through `tolist`, since rclpy sends NumPy's float32 as garbage."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseWithCovariance, Quaternion, Transform, TransformStamped, Vector3
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from hough_pose import Frame, Head
from hough_pose.behavior.events import Event
from hough_pose.geometry.rotations import looking_at, quaternion
from hough_pose.outputs.drawing import thinned_cloud
from hough_pose_ros import msg

_GAZE_IN_FACE = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # an optical frame that looks out of the face
_NO_GAZE = (math.nan,) * 3


def to_points(positions: np.ndarray) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in positions.reshape(-1, 3).tolist()]


def _to_orientation(rotation: np.ndarray) -> Quaternion:
    x, y, z, w = quaternion(rotation)
    return Quaternion(x=x, y=y, z=z, w=w)


def to_pose(head: Head) -> Pose:
    return Pose(position=to_points(head.position)[0], orientation=_to_orientation(head.rotation))


def to_heads(header: Header, heads: Sequence[Head]) -> msg.HeadArray:
    return msg.HeadArray(header=header, heads=[_to_head(head) for head in heads])


def _to_head(head: Head) -> msg.Head:
    covariance = np.zeros(36) if head.covariance is None else head.covariance.ravel()
    return msg.Head(
        id=head.id,
        score=head.score,
        pose=PoseWithCovariance(pose=to_pose(head), covariance=covariance),
        centre=to_points(head.centre)[0],
        box=head.box,
        face_visible=head.face_visible,
    )


def to_landmarks(header: Header, heads: Sequence[Head]) -> msg.LandmarksArray:
    return msg.LandmarksArray(header=header, heads=[_to_landmarks(head) for head in heads])


def _to_landmarks(head: Head) -> msg.Landmarks:
    if head.landmarks is None or head.pixels is None or head.landmark_confidence is None:
        return msg.Landmarks(id=head.id)
    x, y, confidence = (array("f", values.tolist()) for values in (*head.pixels.T, head.landmark_confidence))
    return msg.Landmarks(id=head.id, points=to_points(head.landmarks), pixel_x=x, pixel_y=y, confidence=confidence)


def to_transforms(header: Header, heads: Sequence[Head]) -> TFMessage:
    transforms = []
    for head in heads:
        x, y, z = head.position.tolist()
        face = f"face_{head.id}"
        in_camera = Transform(translation=Vector3(x=x, y=y, z=z), rotation=_to_orientation(head.rotation))
        in_face = Header(stamp=header.stamp, frame_id=face)
        transforms.append(TransformStamped(header=header, child_frame_id=face, transform=in_camera))
        turn = _GAZE_IN_FACE
        if head.gaze is not None:
            turn = turn @ looking_at(head.gaze @ head.rotation @ turn)
        gaze = Transform(rotation=_to_orientation(turn))
        transforms.append(TransformStamped(header=in_face, child_frame_id=f"gaze_{head.id}", transform=gaze))
    return TFMessage(transforms=transforms)


def to_image(header: Header, pixels: np.ndarray, encoding: str = "rgb8") -> Image:
    height, width, _ = pixels.shape
    return Image(
        header=header, height=height, width=width, encoding=encoding, step=3 * width, data=array("B", pixels.tobytes())
    )


def to_attention(header: Header, heads: Sequence[Head], angles: Sequence[float]) -> msg.AttentionArray:
    entries = [
        msg.Attention(id=head.id, target=head.target, angle=angle) for head, angle in zip(heads, angles, strict=True)
    ]
    return msg.AttentionArray(header=header, heads=entries)


def to_people(header: Header, heads: Sequence[Head]) -> msg.PersonArray:
    return msg.PersonArray(header=header, people=[_to_person(head) for head in heads])


def _to_person(head: Head) -> msg.Person:
    yaw, pitch, roll = head.angles.tolist()
    x, y, z = _NO_GAZE if head.gaze is None else head.gaze.tolist()
    gaze_yaw, gaze_pitch = _NO_GAZE[:2] if (angles := head.gaze_angles) is None else angles.tolist()
    right, left = _NO_GAZE[:2] if head.eye_openness is None else head.eye_openness.tolist()
    return msg.Person(
        head=_to_head(head),
        yaw=yaw,
        pitch=pitch,
        roll=roll,
        gaze=Vector3(x=x, y=y, z=z),
        gaze_yaw=gaze_yaw,
        gaze_pitch=gaze_pitch,
        gaze_confidence=head.gaze_confidence or 0.0,
        right_eye_openness=right,
        left_eye_openness=left,
        mouth_openness=math.nan if head.mouth_openness is None else head.mouth_openness,
        gesture=head.gesture,
        looks_at_camera=head.looks_at_camera,
        target=head.target,
        looks_by=head.looks_by,
    )


def to_event(header: Header, event: Event) -> msg.Event:
    return msg.Event(header=header, kind=event.kind, id=event.id, target=event.target)


def to_view_frame(header: Header, name: str) -> TFMessage:
    """x forward and z up, from an optical frame."""
    upright = Transform(rotation=Quaternion(x=0.5, y=-0.5, z=0.5, w=0.5))
    return TFMessage(transforms=[TransformStamped(header=header, child_frame_id=name, transform=upright)])


def to_cloud(header: Header, frame: Frame) -> PointCloud2:
    points = thinned_cloud(frame)
    fields = [
        PointField(name=name, offset=4 * axis, datatype=PointField.FLOAT32, count=1) for axis, name in enumerate("xyz")
    ]
    sizes = {"height": 1, "width": len(points), "point_step": 12, "row_step": points.nbytes}
    return PointCloud2(header=header, fields=fields, is_dense=True, data=array("B", points.tobytes()), **sizes)
