"""Puts a bag's two image streams in the order of their stamps, however late either was recorded."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

_LONGEST_LAG = 1.0  # seconds by which one stream may trail the other; beyond it their clocks are taken to differ
_DEPTH_LEAD = 1 / 60  # seconds, half a frame: depth goes before the colour of its moment, or that would lead a frame


class Arrival(NamedTuple):
    stream: str  # depth or color
    message: Any
    time: float  # seconds at which it was recorded
    stamp: float | None = None  # of an image; other messages need no place in the order
    label: str = ""  # names an image in a warning


def by_stamp(arrivals: Iterable[Arrival], streams: Iterable[str]) -> Iterator[Arrival]:
    """Each stream keeps its own order. `time` becomes that of the oldest waiting message, so it never steps back."""
    queues: dict[str, deque[Arrival]] = {name: deque() for name in streams}

    def release(now: float) -> Iterator[Arrival]:
        while heads := [queue[0] for queue in queues.values() if queue]:
            oldest = min(heads, key=lambda one: one.time)
            if len(heads) < len(queues) and now - oldest.time < _LONGEST_LAG:
                return
            yield queues[(_first_stamped(heads) or oldest).stream].popleft()._replace(time=oldest.time)

    for arrival in arrivals:
        queues[arrival.stream].append(arrival)
        yield from release(arrival.time)
    yield from release(float("inf"))


def _first_stamped(heads: list[Arrival]) -> Arrival | None:
    """None if the stamps cannot order them: they are unset, or from different clocks."""
    stamps = []
    for one in heads:
        if one.stamp is None:
            return one
        stamps.append(one.stamp - _DEPTH_LEAD * (one.stream == "depth"))
    if not any(one.stamp for one in heads) or max(stamps) - min(stamps) > _LONGEST_LAG:
        return None
    return heads[stamps.index(min(stamps))]
