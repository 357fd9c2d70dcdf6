"""The node's health, on /diagnostics and in the log."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header

_PERIOD = 1.0
_PATIENCE = 5.0  # seconds without a frame before the node says what it waits for; discovery can take three
_MOST_LOGGED_CAUSES = 100


class Diagnostics:
    def __init__(self, node: Node, device: str, waiting_for: Callable[[], str]) -> None:
        self._node, self._device, self._waiting_for = node, device, waiting_for
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._durations: list[float] = []
        self._dropped, self._fault = 0, ""
        self._logged: set[str] = set()
        self._reported_at = self._active_at = time.monotonic()
        # A steady clock keeps reports coming while simulated time stands still.
        node.create_timer(_PERIOD, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def count_frame(self, seconds: float) -> None:
        self._durations.append(seconds)
        self._active_at = time.monotonic()

    def count_fault(self, cause: str) -> None:
        self._dropped, self._fault = self._dropped + 1, cause
        self._log_once(f"dropped a message from {cause}")

    def _log_once(self, text: str) -> None:
        if text not in self._logged and len(self._logged) < _MOST_LOGGED_CAUSES:
            self._logged.add(text)
            self._node.get_logger().warning(text)

    def _state(self, now: float) -> tuple[bytes, str]:
        if self._fault:
            return DiagnosticStatus.WARN if self._durations else DiagnosticStatus.ERROR, self._fault
        if now - self._active_at > _PATIENCE:
            self._log_once(waiting := self._waiting_for())
            return DiagnosticStatus.WARN, waiting
        return DiagnosticStatus.OK, "running" if self._durations else "idle"

    def _report(self) -> None:
        now = time.monotonic()
        level, message = self._state(now)
        figures = {
            "rate_hz": f"{len(self._durations) / (now - self._reported_at):.1f}",
            "processing_ms": f"{1000 * statistics.median(self._durations or [0]):.2f}",
            "dropped_messages": str(self._dropped),
            "device": self._device,
        }
        values = [KeyValue(key=key, value=value) for key, value in figures.items()]
        status = DiagnosticStatus(
            level=level, name=self._node.get_fully_qualified_name(), message=message, values=values
        )
        self._publisher.publish(
            DiagnosticArray(header=Header(stamp=self._node.get_clock().now().to_msg()), status=[status])
        )
        self._durations, self._fault, self._reported_at = [], "", now
