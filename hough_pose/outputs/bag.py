"""Writes frames to a rosbag2, on the topics that the node hears by default."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Final

import numpy as np
from rosbags.interfaces import Connection, Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import StoragePlugin, Writer

from hough_pose.geometry.camera import Camera
from hough_pose.geometry.rotations import inverse, quaternion
from hough_pose.sources.bag import CAMERA_INFO, IMAGE, message_types
from hough_pose.sources.bag_files import check_sqlite_path
from hough_pose.sources.record import Record

DEPTH_FRAME, COLOR_FRAME = "depth_optical_frame", "color_optical_frame"
_STATIC_TRANSFORMS = "/tf_static"
_METADATA_VERSION: Final = 8  # the last whose QoS is a string of numbers, which is all that Humble parses
_NO_LIMIT = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL,
    _NO_LIMIT, _NO_LIMIT, QosLiveliness.AUTOMATIC, _NO_LIMIT, False,
)  # fmt: skip


def write_bag(records: Iterable[Record], path: Path, storage: str) -> int:
    """Returns the number of frames. `storage` is mcap or sqlite3."""
    if storage == "sqlite3":
        check_sqlite_path(path)
    try:
        return _write(records, path, storage)
    except sqlite3.OperationalError as error:  # as a full disk shows itself
        raise OSError(str(error)) from error


def _write(records: Iterable[Record], path: Path, storage: str) -> int:
    connections: dict[str, Connection] = {}
    count, types = 0, message_types()
    with Writer(path, version=_METADATA_VERSION, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        for record in records:
            count, nanoseconds = count + 1, round((record.frame.stamp or 0) * 1e9)
            for topic, message in _messages(record, _new("builtin_interfaces/msg/Time", *divmod(nanoseconds, 10**9))):
                is_static = topic == _STATIC_TRANSFORMS
                if topic not in connections:
                    qos = [_LATCHED] if is_static else []
                    connections[topic] = writer.add_connection(
                        topic, message.__msgtype__, typestore=types, offered_qos_profiles=qos
                    )
                elif is_static:
                    continue
                writer.write(connections[topic], nanoseconds, types.serialize_cdr(message, message.__msgtype__))
    return count


def serialized_messages(record: Record) -> Iterator[tuple[str, memoryview]]:
    """One frame's topics, stamped zero."""
    for topic, message in _messages(record, _new("builtin_interfaces/msg/Time", 0, 0)):
        yield topic, message_types().serialize_cdr(message, message.__msgtype__)


def _new(kind: str, *fields: Any) -> Any:
    return message_types().types[kind](*fields)


def _messages(record: Record, stamp: Any) -> Iterator[tuple[str, Any]]:
    frame = record.frame
    depth_header, color_header = (_new("std_msgs/msg/Header", stamp, name) for name in (DEPTH_FRAME, COLOR_FRAME))
    if frame.color_from_results is None and frame.depth is not None:  # registered
        color_header = depth_header
    if frame.color_from_results is not None:
        pose = inverse(frame.color_from_results)
        transform = _pose("Transform", "Vector3", pose[:3, :3], pose[:3, 3])
        stamped = _new("geometry_msgs/msg/TransformStamped", depth_header, COLOR_FRAME, transform)
        yield _STATIC_TRANSFORMS, _new("tf2_msgs/msg/TFMessage", [stamped])
    if frame.color is not None:
        if frame.is_calibrated:
            yield "/color/camera_info", _camera_info(color_header, frame.image_camera())
        yield "/color/image", _image(color_header, frame.color, "rgb8" if frame.color.ndim == 3 else "mono8")
    if frame.depth is not None and frame.depth_camera is not None:
        yield "/depth/camera_info", _camera_info(depth_header, frame.depth_camera)
        yield "/depth/image", _image(depth_header, frame.depth, "32FC1" if frame.depth.dtype.kind == "f" else "16UC1")
    if record.truth and frame.depth is not None:
        yield (
            "/ground_truth/pose",
            _new("geometry_msgs/msg/PoseStamped", depth_header, _pose("Pose", "Point", *record.truth)),
        )


def _pose(kind: str, position_kind: str, rotation: np.ndarray, position: np.ndarray) -> Any:
    orientation = _new("geometry_msgs/msg/Quaternion", *quaternion(rotation))
    return _new(f"geometry_msgs/msg/{kind}", _new(f"geometry_msgs/msg/{position_kind}", *position), orientation)


def _image(header: Any, pixels: np.ndarray, encoding: str) -> Any:
    height, width = pixels.shape[:2]
    return _new(IMAGE, header, height, width, encoding, 0, pixels.nbytes // height, pixels.ravel().view(np.uint8))


def _camera_info(header: Any, camera: Camera) -> Any:
    terms = (
        camera.distortion
        if len(camera.distortion) > 4 or camera.distortion_model == "equidistant"
        else (*camera.distortion, 0, 0, 0, 0, 0)[:5]
    )
    model = "rational_polynomial" if len(terms) == 8 else camera.distortion_model
    matrices = (
        np.array(terms, float),
        camera.matrix.ravel(),
        np.eye(3).ravel(),
        (camera.matrix @ np.eye(3, 4)).ravel(),
    )
    region = _new("sensor_msgs/msg/RegionOfInterest", 0, 0, 0, 0, False)
    return _new(CAMERA_INFO, header, camera.height, camera.width, model, *matrices, 0, 0, region)
