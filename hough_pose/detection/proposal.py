"""A place where a head may be: from the search, an earlier pass or a track's prediction."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hough_pose.geometry.rotations import transformed

HEAD_SEPARATION = 0.13  # metres; the centres of two skulls are never closer


class Proposal(NamedTuple):
    skull_centre: np.ndarray
    up: np.ndarray
    search_logit: float = 0.0  # what the search's votes add to the log-odds that this is a head
    to_face: np.ndarray = np.zeros(3)  # from the skull's centre to the face's, if it is known where the head faces

    def moved(self, transform: np.ndarray | None) -> Proposal:
        if transform is None:
            return self
        turn = transform[:3, :3]
        return Proposal(
            transformed(self.skull_centre, transform), turn @ self.up, self.search_logit, turn @ self.to_face
        )
