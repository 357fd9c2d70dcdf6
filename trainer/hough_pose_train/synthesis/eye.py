"""Renders an eyeball into a photo of an open eye, and moves the photo's lids to go with it.

The picture is as in `data.eye_shards`. Lengths here are millimetres, unless a name says pixels.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from hough_pose.geometry.eye import CORNERS, CORNERS_ARM, EYEBALL_OFFSET, IRIS, IRIS_ARM, LOWER_LID, UPPER_LID
from hough_pose_train.data.eye_shards import HEIGHT, PITCH, WIDTH

_MM = PITCH * 1000  # a pixel
_ACROSS, _DOWN = (np.arange(count, dtype=np.float32) * np.float32(_MM) for count in (WIDTH, HEIGHT))
_COLUMNS = np.tile(np.arange(WIDTH, dtype=np.float32), (HEIGHT, 1))
_IRIS_COLORS = np.array(
    [(0.1, 0.08, 0.07), (0.17, 0.11, 0.08), (0.3, 0.2, 0.12), (0.36, 0.37, 0.28), (0.36, 0.45, 0.53)]
)
_ANATOMY_SPREAD = 0.4  # of the eyeball's place between people
_LIDS_FOLLOW = 0.95, 0.35  # the upper and the lower lid, as shares of the iris's way up or down


class RenderedEye(NamedTuple):
    image: np.ndarray
    points: np.ndarray


def rendered(
    rng: Generator, image: np.ndarray, points: np.ndarray, facing: np.ndarray, gaze: np.ndarray, closure: float = 0.0
) -> RenderedEye:
    """`facing` and `gaze` are x and y of unit vectors, and a `closure` of 1 shuts the eye."""
    points = points * _MM
    eyeball = points[CORNERS].mean(0) + (EYEBALL_OFFSET - facing * CORNERS_ARM) * 1000
    iris = eyeball + rng.normal(0, _ANATOMY_SPREAD, 2) + gaze * IRIS_ARM * 1000
    upper, lower = (_lid(points[[CORNERS[0], *lid, CORNERS[1]]]) for lid in (UPPER_LID, LOWER_LID))
    gap = np.maximum(lower - upper, 0)
    bulge, drop = gap / max(gap.max(), 1e-3), iris[1] - points[IRIS, 1]
    new_lower = lower + bulge * (drop * _LIDS_FOLLOW[1] - closure * rng.uniform(0, 1.8))
    new_upper = np.minimum(upper + bulge * (drop * _LIDS_FOLLOW[0] + rng.normal(-0.2, 0.6)), new_lower - 2 * bulge)
    new_upper += (new_lower - new_upper) * closure

    canvas = _with_lids_moved(image, (upper, lower), (new_upper, new_lower)).astype(np.float32)
    skin = np.array(cv2.mean(image[-HEIGHT // 4 :, WIDTH // 4 : -WIDTH // 4])[:3], np.float32)
    rows = slice(max(int(new_upper.min() / _MM) - 2, 0), int(new_lower.max() / _MM) + 8)
    below_upper, above_lower = _DOWN[rows, None] - new_upper, new_lower - _DOWN[rows, None]
    softness = rng.uniform(0.8, 1.8)
    inside = np.clip(np.minimum(below_upper, above_lower) / softness + 0.6, 0, 1) * np.clip(new_lower - new_upper, 0, 1)
    ball = _eyeball(rng, rows, skin, iris, gaze, below_upper, bulge, softness)
    canvas[rows] += inside[..., None] * (ball - canvas[rows])
    if closure:  # the lashes of a closing lid point down
        strands = rng.uniform(0.75, 1, WIDTH).astype(np.float32) * np.sqrt(bulge) * (closure * rng.uniform(0.1, 0.95))
        reach = rng.uniform(0.7, 3.2)
        canvas[rows] *= (1 - strands * np.exp(-(((below_upper - reach / 3) / reach) ** 2)))[..., None]

    for lid, curve in ((UPPER_LID, new_upper), (LOWER_LID, new_lower)):
        points[lid, 1] = np.interp(points[lid, 0], _ACROSS, curve)
    points[IRIS] = iris
    # Or a network would tell the rendered eyes by their sharpness.
    return RenderedEye(cv2.GaussianBlur(cv2.convertScaleAbs(canvas), (5, 5), rng.uniform(0.4, 1.3)), points / _MM)


def _lid(points: np.ndarray) -> np.ndarray:
    """Its height in each column: an arc between the corners, nearest to the two points on it."""
    (left, first), (right, last) = points[0], points[-1]
    shares, own = (np.clip((xs - left) / max(right - left, 1), 0, 1) for xs in (_ACROSS, points[1:3, 0]))
    arcs = (points[1:3, 1] - first - (last - first) * own) / np.maximum(own * (1 - own), 0.05) ** 0.85
    curve = first + (last - first) * shares + np.interp(shares, own, arcs) * (shares * (1 - shares)) ** 0.85
    return curve.astype(np.float32)


def _with_lids_moved(image: np.ndarray, old: tuple[np.ndarray, ...], new: tuple[np.ndarray, ...]) -> np.ndarray:
    """Each lid's edge keeps its lashes, and the skin behind it stretches."""
    down = _DOWN[:, None]
    stretch = np.maximum(new[0] - old[0], 0) + 4
    with_upper = (old[0] - new[0]) * np.clip((down - new[0] + stretch + 1) / stretch, 0, 1)
    with_lower = (old[1] - new[1]) * np.clip((new[1] + 7 - down) / 6, 0, 1)
    rows = (down + np.where(down < (new[0] + new[1]) / 2, with_upper, with_lower)) / _MM
    return cv2.remap(image, _COLUMNS, rows.astype(np.float32), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _eyeball(
    rng: Generator,
    rows: slice,
    skin: np.ndarray,
    iris: np.ndarray,
    gaze: np.ndarray,
    below_upper: np.ndarray,
    bulge: np.ndarray,
    softness: float,
) -> np.ndarray:
    across, down = _ACROSS - float(iris[0]), _DOWN[rows, None] - float(iris[1])
    x, y = gaze.tolist()
    # The iris is a disc that faces along the gaze.
    radius = np.sqrt(across**2 + down**2 + (across * x + down * y) ** 2 / max(1 - x * x - y * y, 0.15))
    edge = rng.normal(5.8, 0.35)
    white = (skin.mean() + (skin - skin.mean()) * rng.uniform(0.1, 0.7)) * math.exp(rng.normal(0.12, 0.18))
    tint = _IRIS_COLORS[rng.integers(len(_IRIS_COLORS))] * rng.uniform(0.7, 1.3)
    pupil, rim = rng.uniform(1.2, 3.2), rng.uniform(0.55, 1)
    steps = np.array([pupil - softness / 2, pupil + softness / 2, edge - 1.8, edge - softness / 2, edge + softness / 2])
    steps[2] = max(steps[2], steps[1])
    shades = np.array([np.full(3, 0.06), tint, tint, tint * rim, np.ones(3)]) * np.minimum(white, 245)
    ball = np.stack([np.interp(radius, steps, channel) for channel in shades.T], -1).astype(np.float32)
    shadow = 1 - rng.uniform(0.3, 0.75) * np.exp(-np.maximum(below_upper, 0) / rng.uniform(1, 4))
    ball *= (shadow * (1 - rng.uniform(0.1, 0.5) * (1 - bulge)))[..., None]
    for _ in range(rng.integers(3)):
        (glint_x, glint_y), size = rng.normal((-4 * x, -4 * y - 0.7), 1.4).tolist(), rng.uniform(0.5, 1.2)
        glint = np.exp(-((across - glint_x) ** 2 + (down - glint_y) ** 2) / size**2)
        ball += glint[..., None] * rng.uniform(30, 220)
    return ball


def any_gaze(rng: Generator, facing: np.ndarray) -> np.ndarray:
    """Eyes turn up to about 35 degrees across and 22 up or down in the head."""
    gaze = facing + np.clip(rng.normal(0, (0.28, 0.18)), (-0.57, -0.37), (0.57, 0.37))
    return gaze * min(1, 0.85 / math.hypot(*gaze))
