"""Heads as JSON lines or as CSV."""

from __future__ import annotations

import csv
import json
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, TextIO

import numpy as np

from hough_pose.geometry.rotations import quaternion
from hough_pose.head import Head
from hough_pose.sources.recording import Record

_DECIMALS = {
    "covariance": 12,
    "pixels": 2,
    "lfw_points": 2,
    "box": 2,
    "landmark_confidence": 3,
    "landmarks": 5,
    "rotation": 9,
}
_CSV_COLUMNS = (
    *("frame", "stamp", "id", "score", "x", "y", "z", "qx", "qy", "qz", "qw"),
    *("centre_x", "centre_y", "centre_z", "x0", "y0", "x1", "y1", "face_visible"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _plain(name: str, value: Any) -> Any:
    return value.round(_DECIMALS.get(name, 7)).tolist() if isinstance(value, np.ndarray) else value


def _in_results_frame(record: Record, heads: Sequence[Head]) -> Sequence[Head]:
    return heads if record.results_from_frame is None else [head.moved(record.results_from_frame) for head in heads]


class JsonLines:
    """A line for each frame."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._names = ["id", *(field.name for field in fields(Head) if field.name != "id"), "centre"]

    def write(self, record: Record, heads: Sequence[Head]) -> None:
        entries = [
            {name: _plain(name, getattr(head, name)) for name in self._names}
            | {"quaternion": quaternion(head.rotation)}
            for head in _in_results_frame(record, heads)
        ]
        self._file.write(json.dumps({"frame": record.name, "stamp": record.frame.stamp, "heads": entries}) + "\n")


class Csv:
    """A row for each head, and one with empty cells for a frame with nobody."""

    def __init__(self, file: TextIO) -> None:
        self._writer = csv.DictWriter(file, _CSV_COLUMNS)
        self._writer.writeheader()

    def write(self, record: Record, heads: Sequence[Head]) -> None:
        heads = _in_results_frame(record, heads)
        # A spreadsheet would run a file name such as =1+1 as a formula.
        start = ("'" * record.name.startswith(_FORMULA_STARTS) + record.name, record.frame.stamp)
        numbers = (np.r_[head.score, head.position, quaternion(head.rotation), head.centre, head.box] for head in heads)
        rows = [(head.id, *row.round(6), int(head.face_visible)) for head, row in zip(heads, numbers, strict=True)]
        self._writer.writerows(dict(zip(_CSV_COLUMNS, (*start, *row), strict=False)) for row in rows or [()])
