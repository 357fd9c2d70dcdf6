"""Surfaces for the things that cover faces: photos, print, plain colours and hair. Each is RGB, SIDE a side."""

from __future__ import annotations

import string

import cv2
import numpy as np
from numpy.random import Generator

from hough_pose.geometry.resample import as_rgb, window
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.tasks.photometry import shaded

SIDE = 128
_LETTERS = np.array(list(string.ascii_letters + string.ascii_uppercase + string.digits + " " * 9))
_HAIR_COLORS = np.array([(22, 20, 20), (35, 28, 25), (70, 48, 35), (125, 85, 55), (190, 160, 115), (175, 172, 170)])


def any_color(rng: Generator) -> np.ndarray:
    """Most things are nearly grey."""
    return (rng.uniform(5, 250) + rng.normal(0, rng.choice((4, 20, 60)), 3)).clip(0, 255)


def plain(rng: Generator, color: np.ndarray) -> np.ndarray:
    return shaded(rng, np.full((SIDE, SIDE, 3), color.clip(0, 255), np.uint8), rng.uniform(0.02, 0.2))


def hair(rng: Generator, color: np.ndarray | None = None) -> np.ndarray:
    """Strands that run down the picture: straight and long, or curly and short."""
    color = _HAIR_COLORS[rng.integers(len(_HAIR_COLORS))] * rng.uniform(0.7, 1.2) if color is None else color
    strands = rng.normal(1, rng.uniform(0.05, 0.35), (rng.choice((3, 6, 14, 50)), rng.integers(25, 90), 1))
    image = cv2.resize((strands * color).clip(0, 255).astype(np.uint8), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    return shaded(rng, image, 0.3)


def clutter(rng: Generator, data: Pictures) -> np.ndarray:
    """What a book, a phone or a box might look like."""
    kind, picture = rng.random(), data.texture(rng)
    if kind < 0.15 or picture is None:
        image = plain(rng, any_color(rng))
    else:
        height, width = picture.image.shape[:2]
        step = min(height, width) / SIDE * np.exp(rng.uniform(-1.2, 0.4))
        to_picture = window(rng.uniform(0.3, 0.7, 2) * (width, height), step, rng.uniform(0, 2 * np.pi), SIDE)[:2]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        image = as_rgb(cv2.warpAffine(picture.image, to_picture, (SIDE, SIDE), None, flags, cv2.BORDER_REFLECT))
        if kind < 0.3:
            image = cv2.blur(image, (15, 15))
        if rng.random() < 0.3:
            image = np.ascontiguousarray(image[..., rng.permutation(3)])
    return _printed(rng, image) if rng.random() < 0.25 else image


def _printed(rng: Generator, image: np.ndarray) -> np.ndarray:
    row, ink = rng.integers(0, 50), any_color(rng).tolist()
    for _ in range(rng.integers(1, 7)):
        scale = np.exp(rng.uniform(-1.5, -0.1))
        row += int(28 * scale)
        text, font = "".join(rng.choice(_LETTERS, 14)), int(rng.integers(5))
        cv2.putText(image, text, (int(rng.integers(-10, 40)), int(row)), font, scale, ink, 1 + (scale > 0.5))
    return image
