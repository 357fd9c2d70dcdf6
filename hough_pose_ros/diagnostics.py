"""The node's health, on /diagnostics and in the log."""

from __future__ import annotations

import re
import statistics
import time
from collections.abc import Callable, Iterable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header

_PERIOD = 1.0
_START_PATIENCE = 5.0  # seconds before the node says what it waits for; discovery can take three
_PATIENCE = 1.5  # seconds without a frame once there have been some, so that a dead camera is named within three
_MOST_LOGGED_CAUSES = 100
_FIGURE = re.compile(r"\b\d+(x\d+)?\b")


def _cause(text: str) -> str:
    """The same fault at another size or delay is not news."""
    return _FIGURE.sub("", text)


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self.device, self.state = "", "unconfigured"
        self.failure = ""  # of the last transition
        self._node, self._publisher = node, node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._input_troubles: Callable[[bool], Iterable[str]] = lambda _: ()
        self._timings: list[tuple[float, float, float]] = []
        self._troubles: dict[str, str] = {}  # of the frames since the last report, by cause
        self._dropped, self._skipped, self._fault = 0, 0, ""
        self._logged: set[str] = set()
        self._reported_at = self._idle_from = time.monotonic()
        # A steady clock keeps reports coming while simulated time stands still.
        node.create_timer(_PERIOD, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def watch(self, input_troubles: Callable[[bool], Iterable[str]]) -> None:
        """The function is told whether frames are overdue."""
        self.state, self._input_troubles = "active", input_troubles
        self._idle_from = time.monotonic() + _START_PATIENCE

    def count_frame(self, processing: float, latency: float, age: float, skipped: int, troubles: Iterable[str]) -> None:
        self._timings.append((processing, latency, age))
        self._troubles |= {_cause(text): text for text in troubles}
        self._idle_from, self._skipped = time.monotonic() + _PATIENCE, skipped

    def count_fault(self, cause: str) -> None:
        self._dropped, self._fault = self._dropped + 1, cause
        self._log_once(f"dropped a message from {cause}")

    def _log_once(self, text: str) -> None:
        if _cause(text) not in self._logged and len(self._logged) < _MOST_LOGGED_CAUSES:
            self._logged.add(_cause(text))
            self._node.get_logger().warning(text)

    def _health(self, now: float) -> tuple[bytes, str]:
        if self.failure:
            return DiagnosticStatus.ERROR, self.failure
        if self.state != "active":
            return DiagnosticStatus.OK, self.state
        if self._fault and not self._timings:
            return DiagnosticStatus.ERROR, self._fault
        troubles = list(
            dict.fromkeys(filter(None, [*self._troubles.values(), *self._input_troubles(now > self._idle_from)]))
        )
        for trouble in troubles:
            self._log_once(trouble)
        if message := "; ".join(filter(None, [self._fault, *troubles])):
            return DiagnosticStatus.WARN, message
        return DiagnosticStatus.OK, "running" if self._timings else "idle"

    def _report(self) -> None:
        now = time.monotonic()
        level, message = self._health(now)
        processing, latency, age = map(statistics.median, zip(*self._timings or [(0, 0, 0)], strict=True))
        figures = {
            "rate_hz": f"{len(self._timings) / (now - self._reported_at):.1f}",
            "processing_ms": f"{1000 * processing:.2f}",
            "latency_ms": f"{1000 * latency:.2f}",
            "stamp_age_s": f"{age:.3f}",
            "dropped_messages": str(self._dropped),
            "skipped_frames": str(self._skipped),
            "device": self.device,
            "state": self.state,
        }
        values = [KeyValue(key=key, value=value) for key, value in figures.items()]
        status = DiagnosticStatus(
            level=level, name=self._node.get_fully_qualified_name(), message=message, values=values
        )
        self._publisher.publish(
            DiagnosticArray(header=Header(stamp=self._node.get_clock().now().to_msg()), status=[status])
        )
        self._timings, self._troubles, self._fault, self._reported_at = [], {}, "", now
