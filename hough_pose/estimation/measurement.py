"""What the refine network makes of one candidate."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from hough_pose.estimation.search import Candidate
from hough_pose.geometry.crop import Crop
from hough_pose.geometry.face import MIDDLE


@dataclass(frozen=True, eq=False)
class Measurement:
    """A head's pose in the camera's frame, and its landmarks in its own."""

    verdict: float  # the refine network's log-odds that this is a head
    support: float  # and the search's
    position: np.ndarray
    rotation: np.ndarray
    covariance: np.ndarray | None
    shape: np.ndarray | None
    landmark_confidence: np.ndarray | None

    @classmethod
    def from_outputs(cls, outputs: dict[str, np.ndarray], crop: Crop, support: float) -> Measurement:
        covariance = outputs.get("covariance")
        rotation, shape, confidence = crop.relabel(
            outputs["rotation"], outputs.get("shape"), outputs.get("landmark_confidence")
        )
        if covariance is not None:
            # A mirror reverses the sense of rotations, on top of moving their axes.
            both = np.zeros((6, 6))
            both[:3, :3], both[3:, 3:] = crop.axes, -crop.axes if crop.is_mirrored else crop.axes
            turned = both @ covariance @ both.T
            covariance = (turned + turned.T) / 2
        position = crop.origin + crop.axes @ outputs["position"]
        return cls(float(outputs["logit"]), support, position, crop.axes @ rotation, covariance, shape, confidence)

    @property
    def logit(self) -> float:
        return self.verdict + self.support

    @property
    def score(self) -> float:
        return 0.5 + 0.5 * math.tanh(self.logit / 2)

    @cached_property
    def middle(self) -> np.ndarray:
        return self.position + self.rotation @ MIDDLE

    def as_candidate(self) -> Candidate:
        return Candidate(self.middle, self.rotation[:, 2], self.support)

    def averaged_with(self, other: Measurement) -> Measurement:
        """For two looks at the same pixels. Their errors are mostly shared, so the covariance does not shrink."""
        pairs = {field.name: (getattr(self, field.name), getattr(other, field.name)) for field in fields(self)}
        means: dict[str, Any] = {
            name: ours if ours is None else (ours + theirs) / 2 for name, (ours, theirs) in pairs.items()
        }
        left, _, right = np.linalg.svd(means["rotation"])
        return Measurement(**means | {"rotation": left @ right})
