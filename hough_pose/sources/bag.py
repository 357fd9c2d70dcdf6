"""Makes of a bag's messages the frames that the node would make."""

from __future__ import annotations

import logging
import math
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hough_pose.errors import InputError, naming
from hough_pose.sources.bag_files import TF, Bag, message_types, open_bag
from hough_pose.sources.bag_order import Arrival, by_stamp
from hough_pose.sources.bag_topics import IMAGE, IMAGE_TYPES, image_topics
from hough_pose.sources.calibration import Cameras, read_cameras
from hough_pose.sources.losses import counted
from hough_pose.sources.messages import info_topic, is_rectified, seconds
from hough_pose.sources.record import Reading, Record
from hough_pose.sources.streams import Capture, Streams
from hough_pose.sources.transforms import Transforms, matrix_of

__all__ = ["CAMERA_INFO", "IMAGE", "IMAGE_TYPES", "message_types", "open_bag", "read_bag", "read_captures"]

CAMERA_INFO, _POSE = "sensor_msgs/msg/CameraInfo", "geometry_msgs/msg/PoseStamped"
_POSE_WITHIN = 0.02  # seconds
_log = logging.getLogger("hough_pose")


def read_bag(path: Path, parts: Sequence[Path], how: Reading) -> Iterator[Record]:
    return (record for record, _ in read_captures(path, how, parts))


def read_captures(
    path: Path, how: Reading | None = None, parts: Sequence[Path] = ()
) -> Iterator[tuple[Record, Capture]]:
    """Each frame as a record, and as the node would get it. `parts` are the files of a folder with no metadata."""
    how = how or Reading()
    cameras = read_cameras(how.camera_file) if how.camera_file else Cameras()
    with naming(path), ExitStack() as stack:
        yield from _Playback(path, Bag(parts or [path], stack), cameras, how).frames()


class _Playback:
    def __init__(self, path: Path, bag: Bag, cameras: Cameras, how: Reading) -> None:
        self._path, self._bag, self._how = path, bag, how
        self._topics, undecided = image_topics(bag, how.topics, how.modalities)
        self._said = {""}
        if undecided:
            self._warn(f"running on depth alone: choose one of {', '.join(undecided)} with --topic")
        self._streams = Streams(self._on_fault, depth_scale=cameras.depth_scale)
        self._names = {topic: name for name, topic in self._topics.items()}
        self._number = self._read = self._paired = 0
        self._depths: deque[Arrival] = deque()  # those that have made no frame yet
        self._label = "the first message"
        self._calibrate(cameras)
        for message in self._readable(["/tf_static"], [TF]):
            self._streams.transforms.add(message.transforms, is_static=True)
        poses = list(self._readable([how.truth_topic], [_POSE]))
        self._truth = _Truth(poses, how.truth_topic, self._streams.transforms)
        self._lead = "depth" if "depth" in self._topics else "color"
        self._expected = bag.counts(IMAGE_TYPES)[self._topics[self._lead]]
        if first := next(self._readable([self._topics.get("depth", "")], IMAGE_TYPES), None):
            self._streams.depth.frame_id = first.header.frame_id  # the results' frame, even if colour comes first

    def _calibrate(self, cameras: Cameras) -> None:
        """A camera from a file takes the place of the bag's CameraInfo."""
        if cameras.color_from_depth is not None:
            raise InputError("a bag's own TF links its cameras; leave color_from_depth out of --camera")
        given = {"depth": cameras.depth, "color": cameras.color or (cameras.depth if len(self._topics) == 1 else None)}
        for name, topic in self._topics.items():
            stream = getattr(self._streams, name)
            stream.is_expected, stream.is_rectified, stream.camera = True, is_rectified(topic), given[name]
            if given[name]:
                continue
            self._names[info_topic(topic)] = name
            if info := next(self._readable([info_topic(topic)], [CAMERA_INFO]), None):
                self._streams.add_info(name, info)
            if name == "depth" and not stream.camera:
                raise InputError(
                    f"the calibration is missing: {topic} needs a usable CameraInfo on {info_topic(topic)}, or --camera"
                )

    def _readable(self, topics: Sequence[str], kinds: Sequence[str]) -> Iterator[Any]:
        for message in self._bag.messages(topics, kinds):
            try:
                yield message.decoded()
            except InputError as error:
                self._warn(f"{message.topic}: {error}")

    def _warn(self, text: str, kind: str = "") -> None:
        if (kind or text) not in self._said:
            self._said.add(kind or text)
            _log.warning("%s: %s", self._path, text)

    def _on_fault(self, name: str, error: InputError) -> None:
        if name.endswith("_info"):
            self._warn(f"{info_topic(self._topics[name.removesuffix('_info')])}: {error}")
        elif name == "depth":
            self._skip(name, self._depths.popleft().label, error)
        else:
            self._skip(name, f"the colour of {self._depths[0].label}" if self._depths else self._label, error)

    def _skip(self, name: str, label: str, error: InputError) -> None:
        self._number += name == self._lead
        self._how.losses.skip(InputError(f"{self._path}, {label}: {error}"))

    def _arrivals(self) -> Iterator[Arrival]:
        needs_tf = len(self._topics) > 1 or self._how.truth_topic
        counts, lags = dict.fromkeys(self._topics, 0), dict.fromkeys(self._topics, 0.0)
        for message in self._bag.messages([*self._names, *["/tf"] * bool(needs_tf)], [*IMAGE_TYPES, CAMERA_INFO, TF]):
            name, is_image = self._names.get(message.topic, ""), message.kind in IMAGE_TYPES
            try:
                content = message.decoded()
            except InputError as error:
                content = error
            if is_image:
                if not isinstance(content, InputError):
                    lags[name] = message.time - (stamp := seconds(content.header.stamp))
                else:  # it keeps its place among the others
                    stamp = message.time - lags[name]
                label = f"frame {counts[name]} of {message.topic} at {message.time:.3f} s"
                counts[name] += 1
                yield Arrival(name, content, message.time, stamp, label)
            elif isinstance(content, InputError):
                self._warn(f"{message.topic}: {content}")
            elif message.kind == TF:
                self._streams.transforms.add(content.transforms, is_static=False)
            else:
                yield Arrival(name, content, message.time)

    def frames(self) -> Iterator[tuple[Record, Capture]]:
        faults = ["the recording was interrupted"] if self._bag.is_cut else []

        def until_damage() -> Iterator[Arrival]:
            try:
                yield from self._arrivals()
            except InputError as error:
                faults.append(str(error))

        for arrival in by_stamp(until_damage(), self._topics):
            yield from self._hear(arrival)
        yield from self._ready(math.inf)
        if len(self._topics) > 1 and 2 * self._paired < self._read:
            self._warn(f"only {self._paired} of {counted(self._read, 'frame')} have both a depth and a colour image")
        if self._streams.skipped:
            self._warn(f"{counted(self._streams.skipped, 'frame')} were recorded in a burst, and passed over")
        if faults:
            total = self._expected if self._bag.knows_its_length else "an unknown number of"
            raise InputError(f"{faults[-1]}; {self._read} of {total} frames were read")

    def _hear(self, arrival: Arrival) -> Iterator[tuple[Record, Capture]]:
        """A depth image's frame is made only after the next colour image, which may be its partner."""
        if arrival.stamp is None:
            self._streams.add_info(arrival.stream, arrival.message)
            return
        if arrival.stream == "depth":
            yield from self._ready(arrival.time)
        if isinstance(arrival.message, InputError):
            self._skip(arrival.stream, arrival.label, arrival.message)
        elif arrival.stream == "depth":
            self._depths.append(arrival)
            self._streams.add_image("depth", arrival.message, arrival.time)
        else:
            self._label = arrival.label
            self._streams.add_image("color", arrival.message, arrival.time)
            yield from self._ready(arrival.time)

    def _ready(self, now: float) -> Iterator[tuple[Record, Capture]]:
        while capture := self._streams.take(now):
            frame = capture.frame
            while frame.depth is not None and self._depths:
                if self._depths.popleft().message.header is capture.header:
                    break
            record = Record(str(self._number), frame, self._truth.at(capture), capture.results_from_frame)
            self._number, self._read = self._number + 1, self._read + 1
            self._paired += frame.depth is not None and frame.color is not None
            yield replace(record, expected=self._expected), capture
        # A gap whose length varies is one trouble, and not one for each figure.
        self._warn(self._streams.trouble, re.sub(r"\d+\.\d+", "", self._streams.trouble))


class _Truth:
    def __init__(self, poses: list[Any], topic: str, transforms: Transforms) -> None:
        self._poses, self._transforms = sorted(poses, key=lambda pose: seconds(pose.header.stamp)), transforms
        self._stamps = np.array([seconds(pose.header.stamp) for pose in self._poses])
        if topic and not self._poses:
            raise InputError(f"no PoseStamped messages on {topic}")

    def at(self, capture: Capture) -> tuple[np.ndarray, np.ndarray] | None:
        """The face frame's rotation and position."""
        gaps = np.abs(self._stamps - seconds(capture.header.stamp))
        if gaps.min(initial=np.inf) > _POSE_WITHIN:
            return None
        pose, camera = self._poses[gaps.argmin()], capture.header.frame_id
        to_camera = self._transforms.lookup(camera, pose.header.frame_id, seconds(capture.header.stamp))
        if to_camera is None:
            raise InputError(f"no TF links the poses' frame '{pose.header.frame_id}' and the camera's '{camera}'")
        matrix = to_camera @ matrix_of(pose.pose.orientation, pose.pose.position)
        return matrix[:3, :3], matrix[:3, 3]
