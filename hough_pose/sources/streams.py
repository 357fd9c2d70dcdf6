"""Pairs a depth and a colour stream into frames, for the node and for bags.

Depth leads: each depth image makes one frame, with the colour image nearest in time. When depth falls silent, colour
leads. `now` is when a message arrived, on any steady clock; only pairing goes by the stamps.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hough_pose.errors import InputError
from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.rotations import inverse
from hough_pose.sources.messages import camera_of, color_of, depth_of, fitted, seconds
from hough_pose.sources.transforms import Transforms

QUEUE = 10
_SAME_MOMENT = 0.07  # seconds between stamps
_PARTNER_WAIT = 0.045  # seconds that a frame waits for its other half, or for TF
_INFO_WAIT, _DEPTH_SILENCE = 0.25, 0.2


class Capture(NamedTuple):
    frame: Frame
    header: Any  # of the leading image
    frame_id: str  # of the results: the depth camera's, once there has been one
    arrived: float
    results_from_frame: np.ndarray | None = None  # while colour stands in for depth
    color_view: tuple[Camera, np.ndarray | None] | None = None  # for `seen_by`, while colour is missing


class _Arrival(NamedTuple):
    message: Any
    stamp: float
    at: float
    is_depth: bool


@dataclass
class Stream:
    is_expected: bool = False  # someone publishes its images
    expects_info: bool = False
    has_info: bool = False
    camera: Camera | None = None
    recent: deque[_Arrival] = field(default_factory=lambda: deque(maxlen=8))

    def period(self, clock: str) -> float:
        if len(self.recent) < 2:
            return 0.0
        times = [getattr(one, clock) for one in self.recent]
        return max(sorted(after - before for before, after in pairwise(times))[len(times) // 2 - 1], 0)


class Streams:
    """`on_fault` gets the stream's name and the error of a message that was dropped."""

    def __init__(self, on_fault: Callable[[str, InputError], None], awaited_frames: tuple[str, ...] = ()) -> None:
        self.transforms = Transforms()
        self.skipped = 0
        self.trouble = ""
        """Why colour is not being used, if it is not."""
        self.needs_transforms = bool(awaited_frames)
        self.deadline = math.inf
        """When `take` should be called again, if nothing arrives first."""
        self._on_fault, self._awaited_frames = on_fault, awaited_frames
        self.forget_cameras()

    def forget_cameras(self) -> None:
        self.depth, self.color = Stream(), Stream()
        self._leading: deque[_Arrival] = deque(maxlen=QUEUE)
        self._unanswered: deque[_Arrival] = deque(maxlen=QUEUE)
        self._uncalibrated: deque[_Arrival] = deque(maxlen=QUEUE // 2)
        self._color_leads = False
        self._depth_frame_id: str | None = None
        self._color_view: tuple[Camera, np.ndarray | None] | None = None

    @property
    def lacks_depth_info(self) -> bool:
        return bool(self._uncalibrated)

    def add_info(self, name: str, info: Any) -> None:
        stream: Stream = getattr(self, name)
        stream.has_info = True
        try:
            if name == "depth" or info.k[0]:  # a webcam that nobody calibrated sends zeros
                stream.camera = camera_of(info)
        except InputError as error:
            self._on_fault(f"{name}_info", error)
        while self.depth.camera and self._uncalibrated:
            self._add_depth(self._uncalibrated.popleft())

    def add_image(self, name: str, image: Any, now: float) -> None:
        arrival = _Arrival(image, seconds(image.header.stamp), now, name == "depth")
        if arrival.is_depth:
            (self._add_depth if self.depth.camera else self._uncalibrated.append)(arrival)
            return
        self.color.recent.append(arrival)
        if self._color_leads or not self.depth.is_expected:
            self._lead(arrival)
        elif not any(abs(one.stamp - arrival.stamp) < _SAME_MOMENT / 4 for one in self.depth.recent):
            self._unanswered.append(arrival)

    def _add_depth(self, arrival: _Arrival) -> None:
        self.depth.recent.append(arrival)
        self.depth.is_expected, self._color_leads = True, False
        self._unanswered.clear()
        self._lead(arrival)

    def _lead(self, arrival: _Arrival) -> None:
        self.skipped += len(self._leading) == QUEUE
        self._leading.append(arrival)

    def keep_newest(self) -> int:
        """Skips all waiting frames but one, and says how many."""
        count = max(len(self._leading) - 1, 0)
        for _ in range(count):
            self._leading.popleft()
        self.skipped += count
        return count

    def take(self, now: float) -> Capture | None:
        self.deadline = math.inf
        if self._unanswered:
            self.deadline = self._unanswered[0].at + max(_DEPTH_SILENCE, 2.5 * min(self.depth.period("at"), 1))
            if now >= self.deadline:
                self._color_leads, self.deadline = True, math.inf
                while self._unanswered:
                    self._lead(self._unanswered.popleft())
        while self._leading:
            if now < (ready_at := self._leading[0].at + self._wait(self._leading[0])):
                self.deadline = min(self.deadline, ready_at)
                return None
            lead = self._leading.popleft()
            try:
                if capture := self._led_by_depth(lead) if lead.is_depth else self._led_by_color(lead):
                    return capture
            except InputError as error:
                self._on_fault("depth" if lead.is_depth else "color", error)
        return None

    def _wait(self, lead: _Arrival) -> float:
        if not lead.is_depth and self.color.expects_info and not self.color.has_info:
            return _INFO_WAIT if len(self.color.recent) < 5 else 0
        frame_id = lead.message.header.frame_id
        if any(self.transforms.is_due(name, frame_id, lead.stamp) for name in self._awaited_frames):
            return _PARTNER_WAIT
        if not lead.is_depth or not self.color.is_expected:
            return 0
        if not self.color.recent:
            return _PARTNER_WAIT if len(self.depth.recent) < 3 else 0
        newest, period = self.color.recent[-1], self.color.period("stamp") or 1 / 30
        is_nearer_one_due = period / 2 < lead.stamp - newest.stamp < 3 * period + _SAME_MOMENT
        return _PARTNER_WAIT if is_nearer_one_due else 0

    def _led_by_depth(self, lead: _Arrival) -> Capture:
        assert self.depth.camera
        depth, header = depth_of(lead.message), lead.message.header
        camera = fitted(self.depth.camera, *depth.shape)
        self._depth_frame_id = header.frame_id
        try:
            if paired := self._paired(lead, depth, camera):
                self._color_view = paired.image_camera(), paired.color_from_depth
                return Capture(paired, header, header.frame_id, lead.at)
        except InputError as error:
            self._on_fault("color", error)
        return Capture(Frame(depth, camera, stamp=lead.stamp), header, header.frame_id, lead.at, None, self._color_view)

    def _paired(self, lead: _Arrival, depth: np.ndarray, camera: Camera) -> Frame | None:
        partner = min(self.color.recent, key=lambda one: abs(one.stamp - lead.stamp), default=None)
        if partner is None or abs(partner.stamp - lead.stamp) > _SAME_MOMENT:
            is_live = partner is not None and lead.at - partner.at < 0.2 and abs(partner.stamp - lead.stamp) > 1
            self.trouble = "running on depth alone: the colour stamps are over a second from the depth's" * is_live
            return None
        is_linked, color_from_depth = self._extrinsics(partner)
        if not is_linked:
            return None
        color = color_of(partner.message)
        if not self.color.camera and color_from_depth is not None:
            self.trouble = "running on depth alone: the colour camera has no CameraInfo with intrinsics"
            return None
        color_camera = fitted(self.color.camera or camera, *color.shape[:2])
        return Frame(depth, camera, color, color_camera, color_from_depth, stamp=lead.stamp)

    def _led_by_color(self, lead: _Arrival) -> Capture | None:
        header, (is_linked, color_from_depth) = lead.message.header, self._extrinsics(lead)
        if not is_linked:
            return None
        color = color_of(lead.message)
        is_registered = self._depth_frame_id == header.frame_id
        known = self.color.camera or (self.depth.camera if is_registered else None)
        frame = Frame(color=color, color_camera=known and fitted(known, *color.shape[:2]), stamp=lead.stamp)
        if color_from_depth is None or self._depth_frame_id is None:
            return Capture(frame, header, header.frame_id, lead.at)
        return Capture(frame, header, self._depth_frame_id, lead.at, inverse(color_from_depth))

    def _extrinsics(self, color: _Arrival) -> tuple[bool, np.ndarray | None]:
        frame_id, self.trouble = color.message.header.frame_id, ""
        if self._depth_frame_id in (None, frame_id):
            return True, None
        color_from_depth = self.transforms.lookup(frame_id, str(self._depth_frame_id), color.stamp)
        if color_from_depth is None:
            self.needs_transforms = True
            self.trouble = f"running on depth alone: no TF links '{self._depth_frame_id}' and '{frame_id}'"
        return color_from_depth is not None, color_from_depth
