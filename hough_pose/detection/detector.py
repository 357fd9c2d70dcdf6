"""What the estimator asks of each modality."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hough_pose.detection.detections import NOBODY, Detections
from hough_pose.detection.proposal import Proposal
from hough_pose.geometry.camera import Camera


class CameraImage(NamedTuple):
    pixels: np.ndarray
    camera: Camera


class SearchOptions(NamedTuple):
    is_thorough: bool = True  # also look for the smallest faces of a large image
    ups: Sequence[np.ndarray] = ()  # of the heads that are already known


class Detector(ABC):
    """Everything is in the frame of the image's camera. Detections may score low, or repeat a head."""

    real_error = 0.0
    """Radians of error on real heads that the covariance leaves out."""

    @abstractmethod
    def detect(self, image: CameraImage, known: Detections, options: SearchOptions) -> Detections:
        """Searches the whole image. Known heads are not measured again."""

    def refine(self, image: CameraImage, proposals: Sequence[Proposal], flip: int = 0) -> Detections:
        """Measures heads near where they are expected, if the model can do that without a search.

        A tracked head has a `flip` of 1 or -1. If it is where expected, one pass on a plain or a mirrored crop will do.
        """
        return NOBODY
