"""Reads an image along chosen rays, without touching the rest of it."""

from __future__ import annotations

import math

import cv2
import numpy as np

_WIDEST_STEP = 1.7  # pixels between bilinear samples


def metres_per_unit(depth: np.ndarray) -> float:
    """REP-118: integers are millimetres and floats are metres."""
    return 1.0 if depth.dtype.kind == "f" else 0.001


def sample_depth(depth: np.ndarray, pixels: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Metres at float32 pixels, times a gain each. Missing readings stay 0, NaN or huge, for the network to drop."""
    # Interpolating would invent surfaces between near and far, and between readings and holes.
    samples = cv2.remap(depth, pixels, None, cv2.INTER_NEAREST).astype(np.float32)
    samples *= gain
    samples *= metres_per_unit(depth)
    return samples


def halved(image: np.ndarray, times: int) -> np.ndarray:
    """Averages 2x2 blocks, dropping an odd row or column. OpenCV is far faster at this than at other ratios."""
    for _ in range(times):
        height, width = (max(side // 2, 1) for side in image.shape[:2])
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    return image


def shrunk_around(image: np.ndarray, corners: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The part of an image that holds `corners`, shrunk until samples `step` pixels apart do not alias.

    Also gives the 3x3 matrix from the image's pixels to the part's.
    """
    times = int(math.log2(min(max(2 * step / _WIDEST_STEP, 1), 256)))
    factor, (height, width) = 2**times, image.shape[:2]
    xs, ys = corners.T.tolist()
    left, top = (int(max(min(min(low) - factor, side - 2), 0)) for low, side in ((xs, width), (ys, height)))
    right, bottom = (int(max(max(high) + 2 * factor, start + 2)) for high, start in ((xs, left), (ys, top)))
    part = image[top:bottom, left:right]
    times = max(min(times, min(part.shape[:2]).bit_length() - 2), 0)  # OpenCV 4.5 cannot warp a single pixel
    factor = 2**times
    to_part = [[1 / factor, 0, (0.5 - left) / factor - 0.5], [0, 1 / factor, (0.5 - top) / factor - 0.5], [0, 0, 1]]
    return halved(part, times), np.array(to_part)


def window(middle: np.ndarray, step: float, roll: float, side: int, mirrored: bool = False) -> np.ndarray:
    """The 3x3 matrix from a square's pixels to an image's, for `warp`. Its pixels are `step` of the image's apart."""
    cos, sin, sense = step * math.cos(roll), step * math.sin(roll), -1 if mirrored else 1
    matrix = np.array([[cos * sense, -sin, 0], [sin * sense, cos, 0], [0, 0, 1]])
    matrix[:2, 2] = middle - matrix[:2, :2].sum(1) * (side - 1) / 2
    return matrix


def warp(image: np.ndarray, to_image: np.ndarray, side: int) -> np.ndarray:
    """A square of `side` pixels, which the 3x3 matrix takes to the image's. What lies outside the image is black."""
    corners = np.array([[0, 0, 1], [side, 0, 1], [0, side, 1], [side, side, 1]]) @ to_image.T
    corners = corners[:, :2] / corners[:, 2:].clip(1e-9)
    part, to_part = shrunk_around(image, corners, math.dist(corners[0], corners[3]) / (side * math.sqrt(2)))
    return cv2.warpPerspective(part, to_part @ to_image, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def as_grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def as_rgb(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
