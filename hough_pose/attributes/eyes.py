"""Reads each face's eyes at the image's own resolution: the lids, the irises and the gaze."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hough_pose.backends.runner import Runner
from hough_pose.frame import Frame
from hough_pose.geometry.color_crop import ColorCrop, levelled
from hough_pose.geometry.eye import CORNERS, IRIS, LANDMARKS, LOWER_LID, UPPER_LID
from hough_pose.geometry.rotations import transformed
from hough_pose.head import OPEN, Head
from hough_pose.models.tuning import EyeTuning

_SENSES = (1.0, -1.0)  # a left eye is mirrored
_CORNERS, _UPPER_LIDS, _LOWER_LIDS, _IRISES = (LANDMARKS[:, part] for part in (CORNERS, UPPER_LID, LOWER_LID, IRIS))
_MEASURED = np.r_[_UPPER_LIDS.ravel(), _IRISES]
_FARTHEST_EYE = 0.045  # metres from between the eyes
_CONFIDENT_WITHIN = math.radians(10)


class _Eye(NamedTuple):
    side: int
    image: np.ndarray
    facing: tuple[float, float]
    middle: tuple[float, float]  # of its picture, in metres from the crop's centre


class EyeReader:
    def __init__(self, network: Runner, **settings: Any) -> None:
        self._network, self._tuning = network, EyeTuning(**settings)
        self._side = 2 * round(_FARTHEST_EYE / self._tuning.crop_pitch) + int(self._tuning.crop_width)

    def __call__(self, frame: Frame, heads: Sequence[Head]) -> None:
        faces = [(head, *cut) for head in heads if (cut := self._cut(frame, head))]
        if not (eyes := [eye for _, _, pair in faces for eye in pair]):
            return
        outputs = self._network(
            image=np.array([eye.image for eye in eyes]), facing=np.array([eye.facing for eye in eyes], np.float32)
        )
        first = 0
        for head, crop, pair in faces:
            rows, first = slice(first, first + len(pair)), first + len(pair)
            self._fill_in(frame, head, crop, pair, {name: values[rows] for name, values in outputs.items()})

    def _cut(self, frame: Frame, head: Head) -> tuple[ColorCrop, list[_Eye]] | None:
        """The eyes that may be readable, from one upright crop in the colour camera's frame."""
        if head.landmarks is None or head.landmark_confidence is None or frame.color is None:
            return None
        tuning, camera, to_color = self._tuning, frame.image_camera(), frame.color_from_results
        head.landmark_confidence[_IRISES] = 0  # until they are measured
        middles = transformed(head.landmarks[_CORNERS].sum(1) / 2, to_color)
        centre = (middles[0] + middles[1]) / 2
        if not head.face_visible or not 0 < centre[2] < tuning.coarsest * camera.fx:
            return None
        rotation = head.rotation if to_color is None else to_color[:3, :3] @ head.rotation
        crop = ColorCrop.around(centre, rotation[:, 2])
        across, down, away = (rotation[:, 0] @ crop.axes).tolist()
        clearest = head.landmark_confidence[LANDMARKS].max(1).tolist()
        sides = [
            side
            for side, sense in enumerate(_SENSES)
            if clearest[side] > tuning.least_confidence
            and -across * sense < math.sin(math.radians(tuning.behind_nose_deg))
            and -away > math.cos(math.radians(tuning.widest_deg))
        ]
        if not sides:
            return None
        picture = crop.sample_pixels(frame.color, camera, self._side, tuning.crop_pitch)
        width, height, pitch = int(tuning.crop_width), int(tuning.crop_height), tuning.crop_pitch
        eyes, places = [], (middles @ crop.axes).tolist()
        for side in sides:
            (x, y, z), sense, most = places[side], _SENSES[side], (self._side - width) // 2
            column, row = (max(min(round(value * crop.distance / z / pitch), most), -most) for value in (x, y))
            left, top = most + column, (self._side - height) // 2 + row
            image = levelled(picture[top : top + height, left : left + width])[:, :: int(sense)]
            # The network's directions are from the ray through the eye.
            facing = (across - away * x / z) * sense, down - away * y / z
            eyes.append(_Eye(side, image, facing, (column * pitch, row * pitch)))
        return crop, eyes

    def _fill_in(
        self, frame: Frame, head: Head, crop: ColorCrop, eyes: Sequence[_Eye], outputs: dict[str, np.ndarray]
    ) -> None:
        assert head.landmarks is not None and head.pixels is not None and head.landmark_confidence is not None
        axes, origin = crop.axes, 0
        if (to_color := frame.color_from_results) is not None:
            axes, origin = to_color[:3, :3].T @ axes, -to_color[:3, 3] @ to_color[:3, :3]
        landmarks, down = head.landmarks, axes[:, 1]
        openness, total, gaze, seen_most = [math.nan] * 2, 0.0, np.zeros(3), 0.0
        for eye, points, (x, y), error, seen, opening in zip(
            eyes,
            outputs["points"],
            *(outputs[name].tolist() for name in ("gaze", "gaze_error", "seen", "openness")),
            strict=True,
        ):
            if seen < self._tuning.least_seen:
                continue
            sense, openness[eye.side] = _SENSES[eye.side], opening
            # The face's network keeps the corners and the lower lid, where it agrees better with the 68-point scheme.
            upper, lower, iris = _UPPER_LIDS[eye.side], _LOWER_LIDS[eye.side], _IRISES[eye.side]
            gaps = np.maximum(points[LOWER_LID, 1] - points[UPPER_LID, 1], 0)
            landmarks[upper] += ((landmarks[lower] - landmarks[upper]) @ down - gaps)[:, None] * down
            ray = axes @ (points[IRIS, 0] * sense + eye.middle[0], points[IRIS, 1] + eye.middle[1], crop.distance)
            landmarks[iris] = origin + ray * ((landmarks[iris] - origin) @ axes[:, 2] / crop.distance)
            head.landmark_confidence[iris] = seen * opening
            if opening >= OPEN:
                z, weight = math.sqrt(max(1 - x * x - y * y, 0)), error**-2
                ray_x, ray_y = (value / crop.distance for value in eye.middle)
                gaze += np.multiply((x * sense - z * ray_x, y - z * ray_y, x * sense * ray_x + y * ray_y - z), weight)
                total, seen_most = max(total, weight), max(seen_most, seen)
        if all(map(math.isnan, openness)):
            return
        head.pixels[_MEASURED] = frame.to_pixels(landmarks[_MEASURED])
        head.eye_openness = np.array(openness)
        if total:
            head.gaze = axes @ gaze / math.sqrt(gaze @ gaze)
            # The two eyes' errors are mostly shared, so the better one's holds. Its length is Rayleigh's.
            spread = _CONFIDENT_WITHIN**2 * total / self._tuning.error_scale**2
            head.gaze_confidence = seen_most * (1 - math.exp(-math.pi / 4 * spread))
