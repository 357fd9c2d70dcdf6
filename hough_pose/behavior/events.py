"""Turns tracked heads into what people attend to, and into the moments at which that changes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hough_pose.behavior.attention import CAMERA, Look, camera_angle
from hough_pose.behavior.blinks import Blinks
from hough_pose.head import Head
from hough_pose.settings import Settings

GONE_AFTER = 1.0  # seconds unseen


class Event(NamedTuple):
    kind: str  # entered, left, look_started, look_ended, blink, nod or shake
    id: str
    stamp: float
    target: str = ""  # of a look


@dataclass
class _Person:
    seen_at: float
    at_camera: Look = field(default_factory=Look)  # it does not compete with the named targets
    at_target: Look = field(default_factory=Look)
    blinks: Blinks = field(default_factory=Blinks)
    gesture: str = ""


class People:
    """Everyone who has entered and not yet left."""

    def __init__(self) -> None:
        self._present: dict[str, _Person] = {}

    def update(
        self, stamp: float, heads: Sequence[Head], target_angles: Sequence[Mapping[str, float]], settings: Settings
    ) -> list[Event]:
        """Sets the heads' `looks_at_camera` and `target`."""
        ids = {head.id for head in heads}
        gone = [
            name for name, one in self._present.items() if name not in ids and abs(stamp - one.seen_at) > GONE_AFTER
        ]
        events = [event for name in gone for event in self._leave(name, stamp)]
        for head, angles in zip(heads, target_angles, strict=True):
            events += self._see(head, stamp, angles, settings)
        return events

    def _leave(self, name: str, stamp: float) -> Iterator[Event]:
        person = self._present.pop(name)
        yield from (
            Event("look_ended", name, stamp, one.target) for one in (person.at_camera, person.at_target) if one.target
        )
        yield Event("left", name, stamp)

    def _see(self, head: Head, stamp: float, targets: Mapping[str, float], settings: Settings) -> Iterator[Event]:
        if head.id not in self._present:
            self._present[head.id] = _Person(stamp)
            yield Event("entered", head.id, stamp)
        person = self._present[head.id]
        to_camera, cone = camera_angle(head, settings)
        for look, angles, widest in (
            (person.at_camera, {CAMERA: to_camera}, cone),
            (person.at_target, targets, settings.attention_radians),
        ):
            before = look.target
            if (now := look.update(stamp, angles, widest, settings.attention_dwell)) != before:
                changes = {"look_ended": before, "look_started": now}
                yield from (Event(kind, head.id, stamp, target) for kind, target in changes.items() if target)
        if person.blinks(stamp, head.widest_eye()):
            yield Event("blink", head.id, stamp)
        if head.gesture and head.gesture != person.gesture:
            yield Event(head.gesture, head.id, stamp)
        head.looks_at_camera, head.target = bool(person.at_camera.target), person.at_target.target
        person.seen_at, person.gesture = stamp, head.gesture
