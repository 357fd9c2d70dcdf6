"""Reads rosbag2 folders and files, with no ROS installation."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from struct import error as struct_error

from rosbags.interfaces import Connection
from rosbags.rosbag2 import Reader, ReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from hough_pose.errors import InputError, naming
from hough_pose.frame import Frame
from hough_pose.sources.messages import DEPTH_ENCODINGS, camera_of, depth_frame

IMAGE, CAMERA_INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"


@cache
def message_types() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


@contextmanager
def open_bag(path: Path) -> Iterator[Reader]:
    with naming(path):
        try:
            with Reader(path) as reader:
                yield reader
        except (ReaderError, SerdeError, struct_error, FileNotFoundError) as error:
            raise InputError(f"not a readable rosbag2: {error}") from error


def read_frames(path: Path, topic: str | None = None) -> Iterator[Frame]:
    """The frames of a depth topic, calibrated by the camera_info beside it. `topic` is needed if there are several."""
    with open_bag(path) as reader:
        topic = _depth_topic(reader, topic)
        info_topic = topic.rpartition("/")[0] + "/camera_info"
        images, infos = _connections(reader, topic, IMAGE), _connections(reader, info_topic, CAMERA_INFO)
        first_info = next(reader.messages(infos), None) if infos else None
        if first_info is None:
            raise InputError(f"the calibration is missing: {topic} needs CameraInfo on {info_topic}")
        camera = camera_of(message_types().deserialize_cdr(first_info[2], CAMERA_INFO))
        for connection, _, data in reader.messages(images + infos):
            message = message_types().deserialize_cdr(data, connection.msgtype)
            if connection.msgtype == CAMERA_INFO:
                camera = camera_of(message)
            else:
                yield depth_frame(message, camera)


def _connections(reader: Reader, topic: str, kind: str) -> list[Connection]:
    return [connection for connection in reader.connections if (connection.topic, connection.msgtype) == (topic, kind)]


def _depth_topic(reader: Reader, wanted: str | None) -> str:
    encodings = {
        connection.topic: getattr(message_types().deserialize_cdr(first[2], IMAGE), "encoding", "")
        for connection in reader.connections
        if connection.msgtype == IMAGE and (first := next(reader.messages([connection]), None))
    }
    # Infrared images are mono16 too, so that encoding counts only on a topic that says it is depth or is asked for.
    fitting = [
        topic
        for topic, encoding in encodings.items()
        if (topic == wanted if wanted else encoding in DEPTH_ENCODINGS and (encoding != "mono16" or "depth" in topic))
    ]
    if len(fitting) != 1:
        problem = (
            f"no images on {wanted}"
            if wanted
            else "several depth topics; choose with --topic"
            if fitting
            else "no depth images"
        )
        raise InputError(f"{problem}. Its image topics and their encodings: {encodings}")
    return fitting[0]
