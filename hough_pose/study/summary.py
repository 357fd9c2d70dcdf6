"""One person's figures, and their looks."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hough_pose.behavior.attention import CAMERA
from hough_pose.behavior.events import GONE_AFTER
from hough_pose.study.reading import Person, Session
from hough_pose.tracking.schedule import LONGEST_PAUSE

_LEAST_FOR_A_RATE = 1.0  # seconds of readable eyes


class Look(NamedTuple):
    target: str
    start: float
    end: float
    decided_by: str  # eyes or head, in most of its frames


class Summary(NamedTuple):
    person: Person
    starts: np.ndarray  # of each frame that they are in
    ends: np.ndarray
    looks: list[Look]
    figures: dict[str, float | None]  # None where nothing could be measured
    targets: dict[str, dict[str, float | None]]  # figures for the camera and each named target


def frame_ends(session: Session) -> np.ndarray:
    """A frame lasts until the next, unless the camera paused."""
    stamps = np.maximum.accumulate(session.stamps)
    steps = np.diff(stamps)
    usual = float(np.median(steps)) if len(steps) else 0.0
    return stamps + np.append(np.where(steps > LONGEST_PAUSE, min(usual, LONGEST_PAUSE), steps), usual)


def summaries(session: Session) -> list[Summary]:
    stamps, ends = np.maximum.accumulate(session.stamps), frame_ends(session)
    frames = [person.rows["frame"].astype(int) for person in session.people.values()]
    return [
        _summary(one, stamps[own], ends[own], list(session.targets))
        for one, own in zip(session.people.values(), frames, strict=True)
    ]


def _looks(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Iterator[tuple[int, slice]]:
    """Runs of one code other than 0. As for the events, a short time unseen does not end one."""
    is_break = (np.diff(codes) != 0) | (
        starts[1:] - starts[:-1] > np.maximum(GONE_AFTER, ends[:-1] - starts[:-1]) + 1e-6
    )
    edges = np.r_[0, np.flatnonzero(is_break) + 1, len(codes)].tolist()
    return ((int(codes[first]), slice(first, last)) for first, last in pairwise(edges) if codes[first])


def _summary(person: Person, starts: np.ndarray, ends: np.ndarray, names: list[str]) -> Summary:
    rows, seconds = person.rows, ends - starts
    in_view, with_eyes = float(seconds.sum()), float(seconds @ rows["has_eyes"])
    looks = [
        Look(
            labels[code], starts[run.start], ends[run.stop - 1], "eyes" if rows["by_eyes"][run].mean() > 0.5 else "head"
        )
        for column, labels in (("at_camera", ["", CAMERA]), ("target", names))
        for code, run in _looks(rows[column], starts, ends)
    ]
    targets = {}
    for code, name in enumerate([CAMERA, *names[1:]]):
        lengths = [one.end - one.start for one in looks if one.target == name]
        is_on = rows["target"] == code if code else rows["at_camera"] == 1
        targets[name] = {
            "share": float(seconds @ is_on) / in_view if in_view else None,
            "looks": len(lengths),
            "mean_look_seconds": sum(lengths) / len(lengths) if lengths else None,
        }
    blinks = len(person.events["blink"])
    figures = {
        "first_seen": starts[0],
        "last_seen": ends[-1],
        "seconds_in_view": in_view,
        "seconds_with_eyes": with_eyes,
        "seconds_with_gaze": float(seconds @ np.isfinite(rows["gaze_yaw"])),
        **{f"mean_{name}": _mean_degrees(rows[name]) for name in ("yaw", "pitch", "roll", "gaze_yaw", "gaze_pitch")},
        "blinks": blinks if with_eyes else None,
        "blinks_a_minute": 60 * blinks / with_eyes if with_eyes >= _LEAST_FOR_A_RATE else None,
        "nods": len(person.events["nod"]),
        "shakes": len(person.events["shake"]),
    }
    return Summary(person, starts, ends, sorted(looks, key=lambda one: one.start), figures, targets)


def _mean_degrees(angles: np.ndarray) -> float | None:
    """On the circle, since a head seen from behind swings between 180 and -180."""
    angles = angles[np.isfinite(angles)]
    return math.degrees(math.atan2(np.sin(angles).sum(), np.cos(angles).sum())) if len(angles) else None
