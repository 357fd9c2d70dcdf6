"""Pairs a depth and a colour stream into frames, for the node and for bags.

Depth leads: each depth image makes one frame, with the colour image nearest in time. When depth falls silent, colour
leads. `now` is when a message arrived, on any steady clock; only pairing goes by the stamps.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hough_pose.errors import InputError
from hough_pose.frame import MILLIMETRE, Frame
from hough_pose.geometry.camera import Camera
from hough_pose.sources.camera_stream import SILENCE, Arrival, Stream
from hough_pose.sources.messages import color_of, depth_of, fitted
from hough_pose.sources.transforms import DEFAULT_TOLERANCE, Transforms

QUEUE = 10
_SAME_MOMENT = 0.07  # seconds between stamps: two frames at 30 Hz
_PARTNER_WAIT = 0.045  # seconds that a frame waits for its other half
_TF_WAIT, _TF_POLL = 0.1, 0.005  # seconds: a period of TF at 10 Hz, and how often the buffer is asked meanwhile
_START_WAIT = 0.25  # seconds that a camera's first images wait for its CameraInfo and its extrinsics
_DEPTH_SILENCE = 0.2  # seconds before colour leads
_ALONE = 0.5  # seconds on one stream before that is reported; a few lost images are no news
_PERIODS_OF_GRACE = 2.5  # a slow camera is not a silent one


class Capture(NamedTuple):
    frame: Frame
    header: Any  # of the leading image
    frame_id: str  # of the results, which is the same from the first frame on
    arrived: float
    results_from_frame: np.ndarray | None = None  # if the leading image has another frame
    color_view: tuple[Camera, np.ndarray | None] | None = None  # for `seen_by`, while colour is missing
    pixel_frame_id: str = ""  # of the camera that pixels refer to


class Streams:
    """`on_fault` gets the stream's name and the error of a message that was dropped."""

    def __init__(
        self,
        on_fault: Callable[[str, InputError], None],
        awaited_frames: tuple[str, ...] = (),
        transform_tolerance: float = DEFAULT_TOLERANCE,
        depth_scale: float = MILLIMETRE,
    ) -> None:
        self.transforms = Transforms(transform_tolerance)
        self.depth, self.color = Stream(is_depth=True), Stream(is_depth=False)
        self.skipped = 0
        self.needs_transforms = bool(awaited_frames)
        self.deadline = math.inf
        """When `take` should be called again, if nothing arrives first."""
        self._on_fault, self._awaited_frames, self._depth_scale = on_fault, awaited_frames, depth_scale
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._leading: deque[Arrival] = deque(maxlen=QUEUE)
        self._unanswered: deque[Arrival] = deque(maxlen=QUEUE)
        self._uncalibrated: deque[Arrival] = deque(maxlen=QUEUE // 2)
        self._color_leads = False
        self._frame_id: str | None = None
        self._color_view: tuple[Camera, np.ndarray | None] | None = None
        self._last: Arrival | None = None  # that led a frame
        self._alone_since, self._color_lead_time, self._pairing_fault = math.inf, 0.0, ""

    def forget(self, name: str) -> None:
        """Call it when a stream will come from another topic."""
        if getattr(self, name).recent:
            self._start_afresh()
        setattr(self, name, Stream(is_depth=name == "depth"))

    @property
    def lacks_depth_info(self) -> bool:
        return bool(self._uncalibrated)

    @property
    def trouble(self) -> str:
        """As of the last frame."""
        return "; ".join(self.troubles(self._last.at if self._last else 0))

    def troubles(self, now: float) -> list[str]:
        found = [self._pairing_fault or self._why_alone(now), *self.depth.troubles(now), *self.color.troubles(now)]
        return list(filter(None, found))

    def _why_alone(self, now: float) -> str:
        if not (lead := self._last) or now - lead.at > SILENCE:
            return ""
        used, other = (self.depth, self.color) if lead.is_depth else (self.color, self.depth)
        patience = max(_ALONE, _PERIODS_OF_GRACE * other.period("at"))
        if not (other.is_expected or other.recent) or lead.at - self._alone_since < patience:
            return ""
        if not other.recent or lead.at - other.recent[-1].at >= patience:
            cause = f"no {other.label} images arrive"
        elif lead.is_depth:
            sense = "behind" if self._color_lead_time < 0 else "ahead of"
            cause = f"the colour stamps are {abs(self._color_lead_time):.1f} s {sense} the depth's"
        else:
            cause = "the depth images cannot be used"
        return f"running on {used.label} alone: {cause}"

    def add_info(self, name: str, info: Any) -> None:
        try:
            getattr(self, name).add_info(info)
        except InputError as error:
            self._on_fault(f"{name}_info", error)
        while self.depth.camera and self._uncalibrated:
            self._add_depth(self._uncalibrated.popleft())

    def add_image(self, name: str, image: Any, now: float) -> None:
        if not (arrival := getattr(self, name).add_image(image, now)):
            return
        if arrival.is_depth:
            (self._add_depth if self.depth.camera else self._uncalibrated.append)(arrival)
        elif self._color_leads or not self.depth.is_expected:
            self._lead(arrival)
        elif not (self.depth.camera and any(abs(arrival.after(one)) < _SAME_MOMENT / 4 for one in self.depth.recent)):
            self._unanswered.append(arrival)

    def _add_depth(self, arrival: Arrival) -> None:
        self.depth.is_expected, self._color_leads = True, False
        self._unanswered.clear()
        self._lead(arrival)

    def _lead(self, arrival: Arrival) -> None:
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
            patience = max(_DEPTH_SILENCE, _PERIODS_OF_GRACE * min(self.depth.period("at"), 1))
            self.deadline = self._unanswered[0].at + patience
            if now >= self.deadline:
                self._color_leads, self.deadline = True, math.inf
                while self._unanswered:
                    self._lead(self._unanswered.popleft())
        while self._leading:
            if now < (ready_at := self._ready_at(self._leading[0], now)):
                self.deadline = min(self.deadline, ready_at)
                return None
            lead = self._leading.popleft()
            try:
                if capture := self._led_by_depth(lead) if lead.is_depth else self._led_by_color(lead):
                    return capture
            except InputError as error:
                self._on_fault("depth" if lead.is_depth else "color", error)
        return None

    def _ready_at(self, lead: Arrival, now: float) -> float:
        is_due = (self.transforms.is_due(name, lead.frame_id, lead.header_stamp) for name in self._awaited_frames)
        if now < lead.at + _TF_WAIT and any(is_due):
            return now + _TF_POLL
        return lead.at + self._wait(lead)

    def _wait(self, lead: Arrival) -> float:
        stream = self.depth if lead.is_depth else self.color
        if stream.awaits_info:
            return _START_WAIT
        # Without the extrinsics, the results could not be given in the frame that they are to keep.
        wanted = self._frame_id or self.depth.frame_id or lead.frame_id
        if stream.is_starting and self.transforms.fault(wanted, lead.frame_id, 0):
            return _START_WAIT
        if not lead.is_depth or not self.color.is_expected:
            return 0
        if not self.color.recent:
            return _PARTNER_WAIT if len(self.depth.recent) < 3 else 0
        period = self.color.period("stamp") or 1 / 30
        is_nearer_one_due = period / 2 < lead.after(self.color.recent[-1]) < 3 * period + _SAME_MOMENT
        return _PARTNER_WAIT if is_nearer_one_due else 0

    def _led_by_depth(self, lead: Arrival) -> Capture | None:
        if not self.depth.camera:  # its CameraInfo has turned out to be another camera's
            self._uncalibrated.append(lead)
            return None
        if self._last and not self._last.is_depth and -_ALONE < lead.after(self._last) < _SAME_MOMENT / 4:
            return None  # colour has answered this moment
        depth = depth_of(lead.message)
        camera = fitted(self.depth.camera, *depth.shape)
        self._begin_frame(lead)
        try:
            frame = self._paired(lead, depth, camera)
        except InputError as error:
            self._on_fault("color", error)
            frame = None
        if frame:
            self._color_view = frame.image_camera(), frame.color_from_depth
        view = None if frame else self._color_view
        frame = frame or Frame(depth, camera, stamp=lead.stamp, depth_scale=self._depth_scale)
        if self._frame_id is None or self._between(self._frame_id, lead)[0]:
            self._frame_id = lead.frame_id
        pixel_frame_id = self.color.frame_id if self._color_view else lead.frame_id
        to_results = self._between(self._frame_id, lead)[1]
        return Capture(frame, lead.message.header, self._frame_id, lead.at, to_results, view, pixel_frame_id)

    def _begin_frame(self, lead: Arrival) -> None:
        is_same_leader = self._last and self._last.is_depth == lead.is_depth
        self._alone_since = min(self._alone_since, lead.at) if is_same_leader else lead.at
        self._last, self._pairing_fault = lead, ""

    def _paired(self, lead: Arrival, depth: np.ndarray, camera: Camera) -> Frame | None:
        if not self.color.recent:
            return None
        self._color_lead_time = self.color.recent[-1].after(lead)
        partner = min(reversed(self.color.recent), key=lambda one: abs(one.after(lead)))
        if abs(partner.after(lead)) > _SAME_MOMENT:
            return None
        self._alone_since = math.inf
        fault, color_from_depth = self._between(partner.frame_id, lead)
        if not self.color.camera and color_from_depth is not None:
            fault = "the colour camera has no CameraInfo with intrinsics"
        if fault:
            self._pairing_fault = f"running on depth alone: {fault}"
            return None
        color = color_of(partner.message)
        color_camera = fitted(self.color.camera or camera, *color.shape[:2])
        return Frame(
            depth, camera, color, color_camera, color_from_depth, stamp=lead.stamp, depth_scale=self._depth_scale
        )

    def _led_by_color(self, lead: Arrival) -> Capture | None:
        color = color_of(lead.message)
        is_registered = bool(self.depth.recent) and self.depth.frame_id == lead.frame_id
        known = self.color.camera or (self.depth.camera if is_registered else None)
        frame = Frame(color=color, color_camera=known and fitted(known, *color.shape[:2]), stamp=lead.stamp)
        wanted = self._frame_id or self.depth.frame_id or lead.frame_id
        fault, to_results = self._between(wanted, lead)
        if fault and self.depth.recent and self._frame_id == self.depth.frame_id:
            self._pairing_fault = f"colour cannot stand in for depth: {fault}"
            return None
        self._begin_frame(lead)
        self._frame_id = lead.frame_id if fault else wanted
        return Capture(frame, lead.message.header, self._frame_id, lead.at, to_results, None, lead.frame_id)

    def _between(self, frame_id: str, image: Arrival) -> tuple[str, np.ndarray | None]:
        """Why the image's frame cannot be taken to the named one, or else the transform, if one is needed."""
        if frame_id == image.frame_id:
            return "", None
        question = frame_id, image.frame_id, image.header_stamp
        if (transform := self.transforms.lookup(*question)) is not None:
            return "", transform
        self.needs_transforms = True
        return self.transforms.fault(*question), None
