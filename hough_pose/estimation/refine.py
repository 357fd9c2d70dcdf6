"""Confirms or rejects candidates, and measures those that are heads."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hough_pose.backends import Runner
from hough_pose.estimation.search import Candidate
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.crop import Crop
from hough_pose.geometry.face import MIDDLE

_MOST_PASSES = 3
_HOPELESS_LOGIT = -3.0
_SETTLED_SHIFT, _SETTLED_ROLL = 0.015, 0.2  # metres and radians between a crop and the head found in it


@dataclass
class Measurement:
    """A head's pose in the camera's frame, and its landmarks in its own."""

    verdict: float  # the refine network's log-odds that this is a head
    support: float  # and the search's
    position: np.ndarray
    rotation: np.ndarray
    covariance: np.ndarray | None
    shape: np.ndarray | None
    landmark_confidence: np.ndarray | None

    @property
    def logit(self) -> float:
        return self.verdict + self.support

    @property
    def score(self) -> float:
        return 0.5 + 0.5 * math.tanh(self.logit / 2)

    @property
    def middle(self) -> np.ndarray:
        return self.position + self.rotation @ MIDDLE

    def as_candidate(self) -> Candidate:
        return Candidate(self.middle, self.rotation[:, 2], self.support)


def turned_covariance(covariance: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    both = np.zeros((6, 6))
    both[:3, :3] = both[3:, 3:] = rotation
    turned = both @ covariance @ both.T
    return (turned + turned.T) / 2


class Refine:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def __call__(self, depth: np.ndarray, camera: Camera, candidates: Sequence[Candidate]) -> list[Measurement]:
        """One measurement for each candidate. A crop that proves badly placed is taken again."""
        crops = {index: Crop.around(candidate.middle, candidate.up) for index, candidate in enumerate(candidates)}
        results: dict[int, Measurement] = {}
        for _ in range(_MOST_PASSES):
            if not crops:
                break
            outputs = self._runner(
                depth=np.stack([crop.sample(depth, camera) for crop in crops.values()]),
                distance=np.array([crop.distance for crop in crops.values()], np.float32),
            )
            previous, crops = crops, {}
            for row, (index, crop) in enumerate(previous.items()):
                found = results[index] = _measurement(crop, candidates[index], {k: v[row] for k, v in outputs.items()})
                if found.logit > _HOPELESS_LOGIT and not _is_settled(crop, found):
                    crops[index] = Crop.around(found.middle, found.rotation[:, 2])
        return list(results.values())


def _measurement(crop: Crop, candidate: Candidate, outputs: dict[str, np.ndarray]) -> Measurement:
    covariance = outputs.get("covariance")
    return Measurement(
        float(outputs["logit"]),
        candidate.support,
        crop.origin + crop.axes @ outputs["position"],
        crop.axes @ outputs["rotation"],
        None if covariance is None else turned_covariance(covariance, crop.axes),
        outputs.get("shape"),
        outputs.get("landmark_confidence"),
    )


def _is_settled(crop: Crop, found: Measurement) -> bool:
    slack = 0.5 + 0.5 * crop.distance
    sideways, downwards, _ = found.rotation[:, 2] @ crop.axes
    is_upright = abs(sideways) < _SETTLED_ROLL * slack and downwards < _SETTLED_ROLL
    return is_upright and math.dist(found.middle, crop.origin) < _SETTLED_SHIFT * slack
