"""The images and the calibration of one camera, from topics that a second camera may also be writing to."""

from __future__ import annotations

import math
from collections import deque
from itertools import pairwise
from typing import Any, NamedTuple

from hough_pose.geometry.camera import Camera
from hough_pose.sources.messages import camera_of, seconds

SILENCE = 1.0  # seconds without a message, after which a camera counts as stopped
_FIRST_IMAGES = 5  # so many may wait for what a driver sends as it starts
_MOST_CAMERAS = 8


class Arrival(NamedTuple):
    message: Any
    stamp: float  # where the header's stands still, this goes on by the arrival times
    at: float
    is_depth: bool
    is_stamped: bool

    @property
    def frame_id(self) -> str:
        return str(self.message.header.frame_id)

    @property
    def header_stamp(self) -> float:
        return seconds(self.message.header.stamp)

    def after(self, other: Arrival) -> float:
        """Seconds, by the stamps if both have one."""
        return self.stamp - other.stamp if self.is_stamped and other.is_stamped else self.at - other.at


class Stream:
    """Keeps to the camera whose image came first, until that one falls silent."""

    def __init__(self, is_depth: bool) -> None:
        self.is_depth, self.label = is_depth, "depth" if is_depth else "colour"
        self.is_expected = self.expects_info = False  # whether anyone publishes them
        self.is_rectified = False
        self.camera: Camera | None = None
        self.frame_id = ""  # of the images, or before the first one, of the CameraInfo
        self.recent: deque[Arrival] = deque(maxlen=8)
        self._has_info = False
        self._calibrations: dict[str, Camera] = {}  # by frame, the newest last
        self._replaced: Camera | None = None
        self._alternated_at = -math.inf
        self._ignored: deque[tuple[str, float]] = deque(maxlen=_MOST_CAMERAS)  # other cameras' frames, and when

    @property
    def is_starting(self) -> bool:
        return len(self.recent) < _FIRST_IMAGES

    @property
    def awaits_info(self) -> bool:
        """Whether its own CameraInfo may be on the way."""
        return self.is_starting and self.expects_info and (not self._has_info or bool(self._misnamed_info()))

    def period(self, clock: str) -> float:
        if len(self.recent) < 2:
            return 0.0
        times = [getattr(one, clock) for one in self.recent]
        return max(sorted(after - before for before, after in pairwise(times))[len(times) // 2 - 1], 0)

    def add_info(self, info: Any) -> None:
        self._has_info = True
        if not (self.is_depth or info.k[0]):  # a webcam that nobody calibrated sends zeros
            return
        camera, frame_id = camera_of(info, self.is_rectified), info.header.frame_id
        if (before := self._calibrations.pop(frame_id, camera)) != camera:
            if camera == self._replaced and self.recent:
                self._alternated_at = self.recent[-1].at
            self._replaced = before
        self._calibrations[frame_id] = camera
        if len(self._calibrations) > _MOST_CAMERAS:
            del self._calibrations[next(iter(self._calibrations))]
        if not self.recent:
            self.frame_id = frame_id
        self._calibrate()

    def add_image(self, image: Any, now: float) -> Arrival | None:
        """None for an image of another camera."""
        frame_id, stamp = image.header.frame_id, seconds(image.header.stamp)
        if frame_id and frame_id != self.frame_id:
            if self.frame_id and self.recent and now - self.recent[-1].at < SILENCE:
                self._ignored.append((frame_id, now))
                self._calibrate()
                return None
            self.frame_id = frame_id
            self.recent.clear()
            self._ignored.clear()
            self._calibrate()
        elif not (frame_id or self.recent):
            self.frame_id = ""
        is_stamped = bool(stamp)
        if self.recent and stamp == (last := self.recent[-1]).header_stamp:
            stamp, is_stamped = last.stamp + now - last.at, False
        self.recent.append(Arrival(image, stamp, now, self.is_depth, is_stamped))
        return self.recent[-1]

    def _calibrate(self) -> None:
        """Some drivers name another frame in their CameraInfo, or none, so any but another camera's will do."""
        others = {frame_id for frame_id, _ in self._ignored}
        usable = [camera for frame_id, camera in self._calibrations.items() if frame_id not in others]
        if self._calibrations:
            self.camera = self._calibrations.get(self.frame_id, usable[-1] if usable else None)

    def _misnamed_info(self) -> str:
        is_own = not self.frame_id or self._calibrations.keys() & {self.frame_id, ""}
        return "" if is_own else next(reversed(self._calibrations), "")

    def troubles(self, now: float) -> list[str]:
        found = []
        if others := sorted({frame_id for frame_id, at in self._ignored if now - at < SILENCE}):
            found.append(f"several cameras share the {self.label} topic: using '{self.frame_id}', ignoring {others}")
        if now - self._alternated_at < SILENCE:
            found.append(f"the {self.label} CameraInfo alternates, so two cameras may share one topic and one frame")
        if self.camera and (named := self._misnamed_info()):
            found.append(f"the {self.label} CameraInfo names the frame '{named}', but the images '{self.frame_id}'")
        if self.recent and not any(one.is_stamped for one in self.recent) and len(self.recent) > 1:
            found.append(f"the {self.label} images are unstamped, or their stamp stands still")
        return found
