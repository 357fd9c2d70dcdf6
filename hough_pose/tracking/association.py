"""Says which detection belongs to which track. It knows only places."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_SHOULDERS = 0.25  # metres to either side of a head, behind which another is hidden


class Viewpoint(NamedTuple):
    origin: np.ndarray  # of the camera
    is_range_rough: bool  # as it is from colour alone

    def gap(self, first: Sequence[float], second: Sequence[float]) -> float:
        """Metres between two places. A rough range counts the less the farther it is."""
        gap = math.dist(first, second)
        if not self.is_range_rough:
            return gap
        far = math.dist(first, origin := self.origin.tolist())
        along = far - math.dist(second, origin)
        return math.sqrt(max(gap**2 - along**2, 0) + (along / (1 + far)) ** 2)

    def hides(self, heads: np.ndarray, place: np.ndarray) -> bool:
        """Whether any of the people with these heads stands before the place."""
        ray, others = place - self.origin, heads - self.origin
        shares = others @ ray / (ray @ ray)
        is_beside_ray = np.linalg.norm(shares[:, None] * ray - others, axis=1) < _SHOULDERS
        return bool((is_beside_ray & (shares > 0) & (shares < 0.95)).any())


def associate(
    places: np.ndarray, expected: Sequence[np.ndarray], gates: Sequence[float], viewpoint: Viewpoint
) -> dict[int, int]:
    """For each expected place, the row of the found place that is matched with it. The nearest pairs go first."""
    found, guesses = places.tolist(), [one.tolist() for one in expected]
    pairs = sorted(
        (viewpoint.gap(place, guess), row, index)
        for row, place in enumerate(found)
        for index, guess in enumerate(guesses)
    )
    rows: dict[int, int] = {}
    for gap, row, index in pairs:
        if gap < gates[index] and index not in rows and row not in rows.values():
            rows[index] = row
    return rows
