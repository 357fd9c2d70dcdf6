"""Reads JSON lines into a table for each person. The landmarks, which are most of a line, are never parsed."""

from __future__ import annotations

import codecs
import math
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from hough_pose.errors import InputError

COLUMNS = ("frame", "yaw", "pitch", "roll", "gaze_yaw", "gaze_pitch", "has_eyes", "at_camera", "target", "by_eyes")
_ROW = np.dtype([(name, "f8") for name in COLUMNS])
_BUFFER = 1 << 20  # bytes; a line of four people is longer than the default


class _Head(msgspec.Struct, gc=False):
    id: str
    score: float
    box: tuple[float, float, float, float]
    angles: tuple[float, float, float] = (math.nan,) * 3
    gaze_angles: tuple[float, float] | None = None
    eye_openness: tuple[float | None, float | None] | None = None
    looks_at_camera: bool = False
    target: str = ""
    looks_by: str = "head"


class _Event(msgspec.Struct, gc=False):
    kind: str
    id: str
    stamp: float


class _Line(msgspec.Struct, gc=False):
    frame: str
    stamp: float | None
    heads: list[_Head]
    source: str = ""
    events: list[_Event] = []


@dataclass
class Person:
    id: str
    values: array[float] = field(default_factory=lambda: array("d"))
    events: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # stamps, by kind
    clearest: tuple[float, str, tuple[float, ...]] = (-1, "", ())  # how clear, the frame's name, and the box

    @property
    def rows(self) -> np.ndarray:
        """One for each frame that they are in. `frame` indexes the stamps, and `target` the targets."""
        return np.frombuffer(self.values, _ROW)


@dataclass
class Session:
    """One recording."""

    source: str
    stamps: array[float] = field(default_factory=lambda: array("d"))
    people: dict[str, Person] = field(default_factory=dict)
    targets: dict[str, int] = field(default_factory=lambda: {"": 0})
    untracked: int = 0  # heads that have no id

    def add(self, line: _Line, stamp: float) -> None:
        frame, targets = len(self.stamps), self.targets
        self.stamps.append(stamp)
        for head in line.heads:
            if not head.id:
                self.untracked += 1
                continue
            person = self.people.get(head.id) or self.people.setdefault(head.id, Person(head.id))
            has_eyes, target = head.eye_openness is not None, targets.setdefault(head.target, len(targets))
            gaze = head.gaze_angles or (math.nan, math.nan)
            person.values.extend(
                (frame, *head.angles, *gaze, has_eyes, head.looks_at_camera, target, head.looks_by == "eyes")
            )
            if (clarity := head.score + (head.gaze_angles is not None)) > person.clearest[0]:
                person.clearest = clarity, line.frame, head.box
        for event in line.events:
            if event.id in self.people:
                self.people[event.id].events[event.kind].append(event.stamp)


def _lines(path: Path) -> Iterator[_Line]:
    decode = msgspec.json.Decoder(_Line).decode
    with path.open("rb", _BUFFER) as file:
        for number, text in enumerate(file, 1):
            if not (text := text.removeprefix(codecs.BOM_UTF8)) or text.isspace():
                continue
            try:
                yield decode(text)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise InputError(
                    f"{path}, line {number}: not a line of UTF-8 JSON as `hough-pose estimate` writes it: {error}"
                ) from error


def read_sessions(path: Path) -> list[Session]:
    sessions: list[Session] = []
    for line in _lines(path):
        source, last = line.source or path.name, sessions[-1] if sessions else None
        is_same = last is not None and last.source == source
        # As for the tracker, frames without a stamp count as 30 Hz.
        stamp = line.stamp if line.stamp is not None else last.stamps[-1] + 1 / 30 if last and is_same else 0.0
        if not (last and is_same) or stamp < last.stamps[-1] - 1:  # or the same recording once more
            sessions.append(Session(source))
        sessions[-1].add(line, stamp)
    if not sessions:
        raise InputError(f"{path}: the file holds no frames")
    if any(one.untracked for one in sessions) and not any(one.people for one in sessions):
        raise InputError(f"{path}: the heads have no ids; run `hough-pose estimate` with --track")
    return sessions
