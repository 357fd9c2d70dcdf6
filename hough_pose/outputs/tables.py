"""Heads as JSON lines or as CSV."""

from __future__ import annotations

import csv
import json
import math
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, TextIO

import numpy as np

from hough_pose.geometry.camera import Camera
from hough_pose.geometry.rotations import quaternion
from hough_pose.head import Head
from hough_pose.outputs.files import printable
from hough_pose.pipeline import Result
from hough_pose.sources.record import Record

_DECIMALS = {
    "covariance": 12,
    "pixels": 2,
    "lfw_points": 2,
    "box": 2,
    "landmark_confidence": 3,
    "landmarks": 5,
    "rotation": 9,
}
_POSE_COLUMNS = (
    "score",
    "x",
    "y",
    "z",
    "qx",
    "qy",
    "qz",
    "qw",
    "centre_x",
    "centre_y",
    "centre_z",
    "x0",
    "y0",
    "x1",
    "y1",
)
_ANGLE_COLUMNS = ("yaw", "pitch", "roll")
_GAZE_COLUMNS, _EYE_COLUMNS = ("gaze_yaw", "gaze_pitch", "gaze_confidence"), ("right_eye_openness", "left_eye_openness")
_NUMBER_COLUMNS = _POSE_COLUMNS + _ANGLE_COLUMNS
_CSV_COLUMNS = (
    *("frame", "stamp", "id", *_POSE_COLUMNS, "face_visible"),
    *(*_ANGLE_COLUMNS, *_GAZE_COLUMNS, *_EYE_COLUMNS, "mouth_openness", "gesture"),
    *("looks_at_camera", "target", "looks_by", "source"),
)
DERIVED = ("centre", "middle", "gaze_angles", "looks_by")
_PIXEL_FIELDS = ("box", "pixels", "lfw_points")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def plain(name: str, value: Any) -> Any:
    if name == "eye_openness" and value is not None:  # JSON has no NaN
        return [None if math.isnan(one) else round(one, 3) for one in value.tolist()]
    return value.round(_DECIMALS.get(name, 7)).tolist() if isinstance(value, np.ndarray) else value


def as_text(name: str) -> str:
    """A spreadsheet would run a file name such as =1+1 as a formula."""
    return "'" * name.lstrip(" ").startswith(_FORMULA_STARTS) + printable(name)


def _in_stored_pixels(head: Head, stored_size: tuple[int, int], camera: Camera) -> Head:
    scale = np.divide(stored_size, (camera.width, camera.height))
    points = {name: getattr(head, name) for name in _PIXEL_FIELDS if getattr(head, name) is not None}
    return replace(
        head, **{name: ((one.reshape(-1, 2) + 0.5) * scale - 0.5).reshape(one.shape) for name, one in points.items()}
    )


def _as_reported(record: Record, result: Result) -> Sequence[Head]:
    """In the pixels of the user's own file."""
    if not record.stored_size:
        return result.heads
    return [_in_stored_pixels(head, record.stored_size, record.frame.image_camera()) for head in result.heads]


class JsonLines:
    """A line for each frame."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._names = ["id", *(field.name for field in fields(Head) if field.name != "id"), *DERIVED]

    def write(self, record: Record, result: Result) -> None:
        entries = [
            {name: plain(name, getattr(head, name)) for name in self._names} | {"quaternion": quaternion(head.rotation)}
            for head in _as_reported(record, result)
        ]
        line = {"source": printable(record.source), "frame": printable(record.name), "stamp": record.frame.stamp}
        self._file.write(
            json.dumps({**line, "heads": entries, "events": [one._asdict() for one in result.events]}) + "\n"
        )


class Csv:
    """A row for each head, and one with empty cells for a frame with nobody."""

    def __init__(self, file: TextIO) -> None:
        self._writer = csv.DictWriter(file, _CSV_COLUMNS)
        self._writer.writeheader()

    def write(self, record: Record, result: Result) -> None:
        frame = {"frame": as_text(record.name), "stamp": record.frame.stamp, "source": as_text(record.source)}
        self._writer.writerows([frame | _cells(head) for head in _as_reported(record, result)] or [frame])


def _cells(head: Head) -> dict[str, Any]:
    numbers = np.r_[
        head.score, head.position, quaternion(head.rotation), head.centre, head.box, np.degrees(head.angles)
    ]
    cells = dict(zip(_NUMBER_COLUMNS, numbers.round(6), strict=True))
    if (angles := head.gaze_angles) is not None:
        cells.update(zip(_GAZE_COLUMNS, np.r_[np.degrees(angles), head.gaze_confidence].round(3), strict=True))
    if head.eye_openness is not None:
        cells.update(zip(_EYE_COLUMNS, plain("eye_openness", head.eye_openness), strict=True))
    return cells | {
        "id": head.id,
        "face_visible": int(head.face_visible),
        "mouth_openness": None if head.mouth_openness is None else round(head.mouth_openness, 3),
        "gesture": head.gesture,
        "looks_at_camera": int(head.looks_at_camera),
        "target": as_text(head.target),
        "looks_by": head.looks_by,
    }
