"""The node's health, on /diagnostics and in the log."""

from __future__ import annotations

import re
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
    def __init__(self, node: Node) -> None:
        self.device, self.state = "", "unconfigured"
        self._node, self._publisher = node, node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._waiting_for: Callable[[], str] = str
        self._durations: list[float] = []
        self._latencies: list[float] = []
        self._dropped, self._skipped, self._fault, self._trouble = 0, 0, "", ""
        self._logged: set[str] = set()
        self._reported_at = self._active_at = time.monotonic()
        # A steady clock keeps reports coming while simulated time stands still.
        node.create_timer(_PERIOD, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def watch(self, waiting_for: Callable[[], str]) -> None:
        self.state, self._waiting_for, self._active_at = "active", waiting_for, time.monotonic()

    def count_frame(self, processing: float, latency: float, skipped: int, trouble: str) -> None:
        self._durations.append(processing)
        self._latencies.append(latency)
        self._active_at, self._skipped, self._trouble = time.monotonic(), skipped, trouble

    def count_fault(self, cause: str) -> None:
        self._dropped, self._fault = self._dropped + 1, cause
        self._log_once(f"dropped a message from {cause}")

    def _log_once(self, text: str) -> None:
        cause = re.sub(r"\b\d+(x\d+)?\b", "", text)  # the same fault at another size is not news
        if cause not in self._logged and len(self._logged) < _MOST_LOGGED_CAUSES:
            self._logged.add(cause)
            self._node.get_logger().warning(text)

    def _health(self, now: float) -> tuple[bytes, str]:
        if self.state != "active":
            return DiagnosticStatus.OK, self.state
        if self._fault:
            return DiagnosticStatus.WARN if self._durations else DiagnosticStatus.ERROR, self._fault
        if trouble := self._waiting_for() if now - self._active_at > _PATIENCE else self._trouble:
            self._log_once(trouble)
            return DiagnosticStatus.WARN, trouble
        return DiagnosticStatus.OK, "running" if self._durations else "idle"

    def _report(self) -> None:
        now = time.monotonic()
        level, message = self._health(now)
        figures = {
            "rate_hz": f"{len(self._durations) / (now - self._reported_at):.1f}",
            "processing_ms": f"{1000 * statistics.median(self._durations or [0]):.2f}",
            "latency_ms": f"{1000 * statistics.median(self._latencies or [0]):.2f}",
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
        self._durations, self._latencies, self._fault, self._reported_at = [], [], "", now
