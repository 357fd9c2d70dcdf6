"""Things that come before faces: other objects, masks, dark glasses, and the edge of the image."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

_MASK_OUTLINE = [*range(2, 15), 29]
_EYES = (slice(36, 42), slice(42, 48))


def cover(rng: Generator, side: int, points: np.ndarray) -> tuple[np.ndarray, bool]:
    """Which pixels of a crop to hide, and whether under one plain colour. `points` are the face's, if known."""
    hidden, kind = np.zeros((side, side), np.uint8), rng.random()
    if kind < 0.16 and np.isfinite(outline := points[_MASK_OUTLINE]).all():
        cv2.fillConvexPoly(hidden, cv2.convexHull((outline + rng.normal(0, 1.5, outline.shape)).astype(np.int32)), 1)
        return hidden, rng.random() < 0.75
    if 0.16 < kind < 0.24 and np.isfinite(points[36:48]).all():
        radii = (rng.uniform((0.075, 0.05), (0.12, 0.09)) * side).astype(int).tolist()
        for eye in _EYES:
            cv2.ellipse(hidden, points[eye].mean(0).astype(int).tolist(), radii, 0, 0, 360, 1, -1)
        return hidden, True
    middle, radii = rng.uniform(0.1, 0.9, 2) * side, rng.uniform((0.05, 0.12), (0.2, 0.45)) * side
    cv2.ellipse(hidden, middle.astype(int).tolist(), radii.astype(int).tolist(), rng.uniform(0, 180), 0, 360, 1, -1)
    return hidden, rng.random() < 0.25


def beyond_the_edge(rng: Generator, side: int) -> np.ndarray:
    """The pixels that an image's border would leave black."""
    angle, steps = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.2), np.linspace(-1, 1, side)
    return np.cos(angle) * steps + np.sin(angle) * steps[:, None] > rng.uniform(0.15, 0.9)
