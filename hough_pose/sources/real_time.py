"""Plays records at their own pace, and drops those that the consumer is too slow for."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator

from hough_pose.sources.record import Record

_LATE = 0.07  # seconds: two frames at 30 Hz
_LONGEST_SILENCE = 0.25  # seconds of dropping, after which it is the source that is slow
_LONGEST_WAIT = 2.0  # seconds; a longer gap in the stamps is skipped


def in_real_time(
    records: Iterator[Record], clock: Callable[[], float] = time.monotonic, sleep: Callable[[float], None] = time.sleep
) -> Iterator[Record]:
    """A live camera's records are never early, so this only empties its queue."""
    offset, asked_at = None, 0.0
    for record in records:
        stamp, now = record.frame.stamp or 0, clock()
        early = _LONGEST_WAIT + 1 if offset is None else stamp + offset - now
        if early < -_LATE and now - asked_at < _LONGEST_SILENCE:
            continue
        if -_LATE <= early <= _LONGEST_WAIT:
            sleep(max(early, 0))
        else:
            offset = now - stamp
        yield record
        asked_at = clock()
