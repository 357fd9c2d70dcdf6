"""Small pictures of one face, as REP-155 defines them."""

from __future__ import annotations

import numpy as np

from hough_pose.geometry.resample import as_rgb, warp, window
from hough_pose.head import Head

SIDE = 128


def cropped_face(color: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The box, centred and with its shape kept, on black."""
    left, top, right, bottom = np.rint(box).astype(int)
    part = color[top : bottom + 1, left : right + 1]
    middle = (np.array(part.shape[1::-1]) - 1) / 2
    return as_rgb(warp(part, window(middle, max(part.shape[:2]) / SIDE, 0, SIDE), SIDE))


def aligned_face(color: np.ndarray, head: Head) -> np.ndarray:
    """Turned so that the eyes are level."""
    x, y = head.rotation[:2, 1] if head.pixels is None else head.pixels[42:48].mean(0) - head.pixels[36:42].mean(0)
    step = max(*(head.box[2:] - head.box[:2]), 1) / SIDE
    return as_rgb(warp(color, window((head.box[:2] + head.box[2:]) / 2, step, np.arctan2(y, x), SIDE), SIDE))
