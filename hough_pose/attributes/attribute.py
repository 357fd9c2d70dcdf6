"""What the estimator asks of a per-face stage."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from hough_pose.frame import Frame
from hough_pose.head import Head


class Attribute(Protocol):
    def __call__(self, frame: Frame, heads: Sequence[Head]) -> None:
        """Fills in its fields of the heads. It runs after smoothing, and only if the frame has its modality's image."""
