"""Reads rosbag2 folders and files, with no ROS installation."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from struct import error as struct_error
from typing import Any

import numpy as np
from rosbags.interfaces import Connection
from rosbags.rosbag2 import Reader, ReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from hough_pose.errors import InputError, naming
from hough_pose.sources.messages import DEPTH_ENCODINGS, info_topic, is_compressed, seconds
from hough_pose.sources.streams import Capture, Streams
from hough_pose.sources.transforms import Transforms, matrix_of

IMAGE, CAMERA_INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"
IMAGE_TYPES = (IMAGE, "sensor_msgs/msg/CompressedImage")
_TF, _POSE = "tf2_msgs/msg/TFMessage", "geometry_msgs/msg/PoseStamped"
_POSE_WITHIN = 0.02  # seconds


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


def _messages(reader: Reader, topics: Sequence[str], kinds: Sequence[str]) -> Iterator[tuple[Connection, float, Any]]:
    connections = [one for one in reader.connections if one.topic in topics and one.msgtype in kinds]
    for connection, nanoseconds, data in reader.messages(connections) if connections else ():
        yield connection, nanoseconds * 1e-9, message_types().deserialize_cdr(data, connection.msgtype)


def read_captures(
    path: Path, wanted: Sequence[str] = (), modalities: Sequence[str] = ("depth", "color"), truth_topic: str = ""
) -> Iterator[tuple[Capture, np.ndarray | None]]:
    """The frames that the node would make, each with the 4x4 pose that `truth_topic` gives for it.

    `wanted` chooses image topics, where the bag has several of a kind.
    """

    def refuse(name: str, error: InputError) -> None:
        raise InputError(f"{name}: {error}")

    with open_bag(path) as reader:
        streams = Streams(refuse)
        names: dict[str, str] = {}
        for name, topic in _image_topics(reader, wanted, modalities).items():
            names |= {topic: name, info_topic(topic): name}
            getattr(streams, name).is_expected = True
            if first_info := next(_messages(reader, [info_topic(topic)], [CAMERA_INFO]), None):
                streams.add_info(name, first_info[2])
            elif name == "depth":
                raise InputError(f"the calibration is missing: {topic} needs CameraInfo on {info_topic(topic)}")
        for *_, message in _messages(reader, ["/tf_static"], [_TF]):
            streams.transforms.add(message.transforms, is_static=True)
        truth, said = _Truth(reader, truth_topic, streams.transforms), {""}

        def ready(now: float) -> Iterator[tuple[Capture, np.ndarray | None]]:
            while capture := streams.take(now):
                yield capture, truth.at(capture)
            if streams.trouble not in said:
                said.add(streams.trouble)
                logging.getLogger("hough_pose").warning("%s: %s", path, streams.trouble)

        topics = list(names)
        if len(set(names.values())) > 1 or truth_topic:
            topics.append("/tf")
        for connection, now, message in _messages(reader, topics, [*IMAGE_TYPES, CAMERA_INFO, _TF]):
            if connection.msgtype == _TF:
                streams.transforms.add(message.transforms, is_static=False)
            elif connection.msgtype == CAMERA_INFO:
                streams.add_info(names[connection.topic], message)
            else:
                streams.add_image(names[connection.topic], message, now)
                yield from ready(now)
        yield from ready(math.inf)


class _Truth:
    def __init__(self, reader: Reader, topic: str, transforms: Transforms) -> None:
        poses = (message for *_, message in _messages(reader, [topic], [_POSE]))
        self._poses, self._transforms = sorted(poses, key=lambda pose: seconds(pose.header.stamp)), transforms
        self._stamps = np.array([seconds(pose.header.stamp) for pose in self._poses])
        if topic and not self._poses:
            raise InputError(f"no PoseStamped messages on {topic}")

    def at(self, capture: Capture) -> np.ndarray | None:
        gaps = np.abs(self._stamps - seconds(capture.header.stamp))
        if gaps.min(initial=np.inf) > _POSE_WITHIN:
            return None
        pose, camera = self._poses[gaps.argmin()], capture.header.frame_id
        to_camera = self._transforms.lookup(camera, pose.header.frame_id, seconds(capture.header.stamp))
        if to_camera is None:
            raise InputError(f"no TF links the poses' frame '{pose.header.frame_id}' and the camera's '{camera}'")
        return to_camera @ matrix_of(pose.pose.orientation, pose.pose.position)


def _image_topics(reader: Reader, wanted: Sequence[str], modalities: Sequence[str]) -> dict[str, str]:
    encodings = {
        connection.topic: first[2].format if is_compressed(first[2]) else first[2].encoding
        for connection in reader.connections
        if (first := next(_messages(reader, [connection.topic], IMAGE_TYPES), None))
    }
    listing = f"Its image topics and their encodings: {encodings}"
    if missing := set(wanted) - set(encodings):
        raise InputError(f"no images on {missing.pop()}. {listing}")

    def modality(topic: str) -> str:
        # Infrared images are mono16 too, so that encoding counts only on a topic that says it is depth or is asked for.
        encoding, is_asked = encodings[topic].partition(";")[0], topic in wanted and "depth" in modalities
        return (
            "depth"
            if encoding in DEPTH_ENCODINGS and (encoding != "mono16" or "depth" in topic or is_asked)
            else "color"
        )

    chosen: dict[str, str] = {}
    for name in modalities:
        fitting = [topic for topic in wanted or encodings if modality(topic) == name]
        fitting = [topic for topic in fitting if topic.rpartition("/")[0] not in fitting]  # raw before compressed
        if name == "color" and not wanted and (chosen or len(fitting) > 1):  # infrared is lit by the projector's dots
            fitting = [topic for topic in fitting if not encodings[topic].startswith(("mono", "8UC1"))]
        if len(fitting) > 1 and not chosen:
            raise InputError(f"several {name} topics; choose with --topic. {listing}")
        chosen |= {name: fitting[0]} if len(fitting) == 1 else {}
    if not chosen:
        raise InputError(f"no {' or '.join(modalities)} images. {listing}")
    return chosen
