"""Decides when waiting frames are processed, and which are skipped."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from hough_pose.sources.streams import Capture, Streams
from hough_pose_ros.subscription import QUEUE

_OVERLOAD = 0.25  # seconds of work in a row without a rest
_LONGEST_COUNTED = 1 / 30  # one frame that the system held up is no overload


class Pacer:
    """A burst is answered in full. A lasting overload lets the queue drain, and then takes only the newest frame."""

    def __init__(
        self, node: Node, streams: Streams, read_tf: Callable[[], None], process: Callable[[Capture], None]
    ) -> None:
        self._node, self._streams, self._read_tf, self._process = node, streams, read_tf, process
        self._rested_at, self._unrested, self._draining_rounds, self._has_news = 0.0, 0.0, 0, False
        self._alarm = node.create_timer(1, self._wake, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._alarm.cancel()

    def close(self) -> None:
        self._node.destroy_timer(self._alarm)

    def poke(self) -> None:
        """Call it when a message has arrived."""
        self._has_news = True
        if not self._draining_rounds:
            self._deliver(is_drained=False)

    def _wake(self) -> None:
        if self._draining_rounds > 1 and self._has_news:  # the executor takes one message a topic in each round
            self._draining_rounds, self._has_news = self._draining_rounds - 1, False
            return
        if self._unrested > _OVERLOAD and not self._streams.keep_newest():
            self._unrested = 0.0
        self._draining_rounds = 0
        self._deliver(is_drained=True)

    def _deliver(self, is_drained: bool) -> None:
        while is_drained or self._unrested <= _OVERLOAD:
            self._read_tf()
            if not (capture := self._streams.take(start := time.monotonic())):
                return self._set_alarm(self._streams.deadline - start)
            is_behind = start < self._rested_at or self._unrested > _OVERLOAD
            self._process(capture)
            worked = min((end := time.monotonic()) - start, _LONGEST_COUNTED)
            self._unrested = self._unrested + worked if is_behind else 0.0
            self._rested_at = end + worked  # when it will have rested as long as it worked
        self._draining_rounds, self._has_news = QUEUE + 1, True
        self._set_alarm(0)

    def _set_alarm(self, seconds: float) -> None:
        if seconds < math.inf:
            self._alarm.timer_period_ns = int(max(seconds, 1e-6) * 1e9)
            self._alarm.reset()
        else:
            self._alarm.cancel()
