"""Confirms or rejects candidates, and measures those that are heads."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hough_pose.backends import Runner
from hough_pose.estimation.measurement import Measurement
from hough_pose.estimation.search import Candidate
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.crop import Crop
from hough_pose.geometry.rotations import angle_between

_MOST_LOOKS = 3
_HOPELESS_LOGIT = -3.0
_AGREE_WITHIN = 0.2  # radians between two looks, at 1 m


class Refine:
    """Each look at a head is centred on the one before and mirrors it. Two that agree are averaged."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def __call__(self, depth: np.ndarray, camera: Camera, candidates: Sequence[Candidate]) -> list[Measurement]:
        """One measurement for each candidate."""
        starts = dict(enumerate(candidates))
        results: dict[int, Measurement] = {}
        for look in range(_MOST_LOOKS):
            if not starts:
                break
            crops = {index: Crop.around(start.middle, start.up, look % 2 == 1) for index, start in starts.items()}
            outputs = self._runner(
                depth=np.stack([crop.sample(depth, camera) for crop in crops.values()]),
                distance=np.array([crop.distance for crop in crops.values()], np.float32),
            )
            for row, (index, crop) in enumerate(crops.items()):
                own = {name: batch[row] for name, batch in outputs.items()}
                found, slack = Measurement.from_outputs(own, crop, starts.pop(index).support), (1 + crop.distance) / 2
                if look and angle_between(found.rotation, results[index].rotation) < _AGREE_WITHIN * slack:
                    found = found.averaged_with(results[index])
                elif found.logit > _HOPELESS_LOGIT:
                    starts[index] = found.as_candidate()
                results[index] = found
        return list(results.values())
