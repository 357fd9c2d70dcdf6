"""What the estimator asks of each modality."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hough_pose.estimation.candidate import Candidate
from hough_pose.estimation.measurement import Measurement
from hough_pose.geometry.camera import Camera


class Sight(NamedTuple):
    image: np.ndarray
    camera: Camera


class Effort(NamedTuple):
    is_thorough: bool = True  # look for the smallest faces, and for a camera that is not upright
    ups: Sequence[np.ndarray] = ()  # of the heads that are already known


class Finder(ABC):
    """Everything is in the frame of the sight's camera. Measurements may score low, or repeat a head."""

    @abstractmethod
    def find(self, sight: Sight, known: Sequence[Measurement], effort: Effort) -> list[Measurement]:
        """Searches the whole image. Known heads are not measured again."""

    def follow(self, sight: Sight, starts: Sequence[Candidate], handedness: int = 0) -> list[Measurement]:
        """Measures heads near where they are expected, if the model can do that without a search.

        With a `handedness` of 1 or -1, one plain or mirrored look at a head that is where expected is enough.
        """
        return []
