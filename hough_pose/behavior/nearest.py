"""Chooses the one head to report where only one fits."""

from __future__ import annotations

import math
from collections.abc import Sequence

from hough_pose.head import Head

_CLEARLY_NEARER = 0.85


class NearestHead:
    """The nearest tracked head, visible faces first, kept until another is clearly nearer."""

    def __init__(self) -> None:
        self._id: str | None = None

    def choose(self, heads: Sequence[Head]) -> Head | None:
        def rank(head: Head) -> tuple[bool, float]:
            return not head.face_visible, math.hypot(*head.position) * (_CLEARLY_NEARER if head.id == self._id else 1)

        chosen = min(heads, key=rank, default=None)
        if chosen is not None:
            self._id = chosen.id
        return chosen
