"""A picture at several sizes, as the colour search network sees it."""

from __future__ import annotations

import cv2
import numpy as np

CELL = 8  # pixels a side of the patch that casts one vote
SIDE_MULTIPLE = 32
SMALLEST_SIZE, USUAL_SIZE, LARGEST_SIZE = 16.0, 40.0, 100.0  # the face heights that one level covers
ON_FACE = 0.33  # patches vote up to this many face heights from the face's centre
HALVINGS = 2  # between levels

_LOGARITHM = np.interp(np.log(np.arange(256) + 40.0), np.log([40, 295]), [0, 255]).round().astype(np.uint8)


def toned(grey: np.ndarray) -> np.ndarray:
    """On a logarithmic scale a face has the same contrast in the shade as in the sun."""
    return cv2.LUT(grey, _LOGARITHM)
