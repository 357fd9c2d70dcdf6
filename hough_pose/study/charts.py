"""SVG charts over one stretch of time. Their size does not grow with the number of frames."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

_LEFT, _WIDTH, _RIGHT = 110, 800, 24  # pixels
_ROW, _PLOT, _AXIS = 18, 120, 20
_TICK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200)  # seconds
_MOST_TICKS, _LONGEST_LABEL = 10, 16

Spans = tuple[np.ndarray, np.ndarray]  # starts and ends


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 1), 60)
    hours = f"{int(minutes // 60)}:{int(minutes % 60):02d}" if minutes >= 60 else str(int(minutes))
    return f"{hours}:{rest:04.1f}".removesuffix(".0")


class Charts:
    def __init__(self, start: float, end: float, zero: float) -> None:
        """Times are shown from the stamp `zero`."""
        self._start, self._length, self._zero = start, max(end - start, 1e-3), zero

    def _x(self, stamps: np.ndarray | float) -> np.ndarray:
        return (np.asarray(stamps) - self._start) * (_WIDTH / self._length)

    def _covered(self, spans: Spans) -> np.ndarray:
        """For each column of pixels, whether any span touches it."""
        first = self._x(spans[0]).astype(int).clip(0, _WIDTH - 1)
        last = np.ceil(self._x(spans[1])).astype(int).clip(first + 1, _WIDTH)
        return np.cumsum(np.bincount(first, minlength=_WIDTH + 1) - np.bincount(last, minlength=_WIDTH + 1))[:-1] > 0

    def _bars(self, is_filled: np.ndarray, top: float, height: float, kind: str) -> str:
        edges = np.flatnonzero(np.diff(np.r_[False, is_filled, False])).reshape(-1, 2).tolist()
        path = "".join(f"M{first} {top}H{last}v{height}H{first}z" for first, last in edges)
        return f'<path class="{kind}" d="{path}"/>'

    def _svg(self, height: int, title: str, parts: Sequence[str]) -> str:
        step = next((one for one in _TICK_STEPS if self._length / one <= _MOST_TICKS), self._length / _MOST_TICKS)
        first = math.ceil((self._start - self._zero) / step - 1e-6) * step
        ticks = [
            f'<path class="grid" d="M{x:.0f} 0V{height + 4}"/>'
            f'<text class="middle" x="{x:.0f}" y="{height + 16}">{clock(time)}</text>'
            for time in np.arange(first, self._start - self._zero + self._length, step).tolist()
            for x in [float(self._x(time + self._zero))]
        ]
        box = f"{-_LEFT} -8 {_LEFT + _WIDTH + _RIGHT} {height + _AXIS + 8}"
        return f'<svg role="img" aria-label="{title}" viewBox="{box}">{"".join([*parts, *ticks])}</svg>'

    def strips(self, rows: Sequence[tuple[str, str, Spans, Spans | None]]) -> str:
        """Each row has a label, a CSS class, its spans, and those in which it could be measured at all."""
        parts = []
        for number, (label, kind, spans, measured) in enumerate(rows):
            top, short = number * _ROW, label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
            parts.append(
                f'<text class="end" x="-8" y="{top + 11}">{escape(short)}<title>{escape(label)}</title></text>'
            )
            if measured is not None:
                parts.append(self._bars(~self._covered(measured), top, _ROW - 4, "unknown"))
            parts.append(self._bars(self._covered(spans), top, _ROW - 4, kind))
        return self._svg(len(rows) * _ROW, "Timeline", parts)

    def angles(self, title: str, spans: Spans, series: Mapping[str, np.ndarray]) -> str:
        """Radians for each span, by CSS class. A column of pixels shows the range of all that falls in it."""
        degrees = {name: np.degrees(values) for name, values in series.items()}
        is_known = np.isfinite(next(iter(degrees.values())))
        widest = max(np.abs(values[is_known]).max(initial=1) for values in degrees.values())
        reach, covered = 15 * math.ceil(widest / 15), self._covered((spans[0][is_known], spans[1][is_known]))
        parts = [self._bars(~covered, 0, _PLOT, "unknown"), f'<text x="{-_LEFT + 4}" y="64">{title}</text>']
        for level, y in ((reach, 0), (0, _PLOT // 2), (-reach, _PLOT)):
            parts.append(
                f'<path class="grid" d="M0 {y}H{_WIDTH}"/><text class="end" x="-8" y="{y + 4}">{level}°</text>'
            )
        columns, firsts = np.unique(self._x(spans[0][is_known]).astype(int).clip(0, _WIDTH - 1), return_index=True)
        gaps = np.cumsum(~covered)[columns]
        pens = np.where(np.diff(gaps, prepend=-1) > 0, "M", "L").tolist()
        for name, values in degrees.items() if len(columns) else ():
            heights = (1 - values[is_known] / reach) * (_PLOT / 2)
            ranges = (extreme.reduceat(heights, firsts).tolist() for extreme in (np.minimum, np.maximum))
            points = zip(pens, columns.tolist(), *ranges, strict=True)
            path = "".join(f"{pen}{x} {top:.1f}V{bottom:.1f}" for pen, x, top, bottom in points)
            parts.append(f'<path class="line {name}" d="{path}"/>')
        return self._svg(_PLOT, title, parts)
