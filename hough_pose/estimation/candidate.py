"""A place where a head may be."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hough_pose.geometry.rotations import transformed

HEAD_SEPARATION = 0.13  # metres; the middles of two heads are never closer


class Candidate(NamedTuple):
    middle: np.ndarray
    up: np.ndarray
    support: float = 0.0  # what the search's votes add to the log-odds that this is a head
    to_anchor: np.ndarray = np.zeros(3)  # from the middle to the face's anchor, if it is known where the head faces

    def moved(self, transform: np.ndarray) -> Candidate:
        turn = transform[:3, :3]
        return Candidate(transformed(self.middle, transform), turn @ self.up, self.support, turn @ self.to_anchor)
