"""What comes before an eye: glasses, sunglasses, hair and other things. Each paints over a crop in place."""

from __future__ import annotations

import math

import cv2
import numpy as np
from numpy.random import Generator

from hough_pose.geometry.eye import HEIGHT, WIDTH
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.tasks import textures

_ACROSS, _DOWN = np.meshgrid(np.arange(WIDTH, dtype=np.float32), np.arange(HEIGHT, dtype=np.float32))
_MIDDLE = np.array([WIDTH - 1, HEIGHT - 1]) / 2


def _paint(image: np.ndarray, layer: np.ndarray, alpha: np.ndarray) -> None:
    alpha = alpha.astype(np.float32)
    image[:] = cv2.blendLinear(layer, image, alpha, 1 - alpha)


def _piece(rng: Generator, texture: np.ndarray) -> np.ndarray:
    height = rng.integers(HEIGHT // 2, 2 * HEIGHT)
    top, left = rng.integers(0, textures.SIDE - 3 * HEIGHT, 2)
    return cv2.resize(texture[top : top + height, left : left + height * WIDTH // HEIGHT], (WIDTH, HEIGHT))


def _lens(rng: Generator) -> np.ndarray:
    """Pixels inside the rim of a lens."""
    (x, y), (width, height) = rng.normal(_MIDDLE + (-1, 3), 4).tolist(), rng.uniform((21, 11), (29, 22)).tolist()
    power = rng.uniform(2, 5)
    return (
        1 - (np.abs((_ACROSS - x) / width) ** power + np.abs((_DOWN - y) / height) ** power) ** (1 / power)
    ) * height


def _add_rim(rng: Generator, image: np.ndarray, inside: np.ndarray) -> None:
    color = textures.any_color(rng) * rng.uniform(0.1, 1)
    _paint(image, np.full_like(image, color), np.clip(rng.uniform(0.7, 2.5) - np.abs(inside), 0, 1))


def add_glasses(rng: Generator, image: np.ndarray) -> None:
    """With the reflections of a screen or a window."""
    _add_rim(rng, image, _lens(rng))
    for _ in range(rng.integers(3)):
        (x, y), (width, height) = rng.normal(_MIDDLE, (12, 8)).tolist(), rng.uniform(1, 8, 2).tolist()
        glare = np.clip(np.minimum(width - np.abs(_ACROSS - x), height - np.abs(_DOWN - y)), 0, 1)
        strength = rng.uniform(0.1, 1 if width * height < 9 else 0.5)
        _paint(image, np.full_like(image, rng.uniform(150, 255, 3)), glare * strength)


def add_sunglasses(rng: Generator, image: np.ndarray, data: Pictures) -> None:
    """Too dark to see through."""
    inside = _lens(rng) + 4
    mirrored = cv2.convertScaleAbs(_piece(rng, textures.clutter(rng, data)), alpha=rng.uniform(0.05, 0.5))
    _paint(image, mirrored, np.clip(inside, 0, 1) * rng.uniform(0.97, 1))
    _add_rim(rng, image, inside)


def add_cover(rng: Generator, image: np.ndarray, data: Pictures, iris: np.ndarray) -> float:
    """A thing with a straight edge. Gives how many pixels that edge passes beyond the iris."""
    angle, beyond = rng.uniform(0, 2 * math.pi), rng.uniform(-20, 18)
    depth = beyond - (_ACROSS - iris[0]) * math.cos(angle) - (_DOWN - iris[1]) * math.sin(angle)
    if (kind := rng.random()) < 0.2:  # a hand
        texture = textures.plain(rng, np.array(cv2.mean(image)[:3]) * rng.uniform(0.8, 1.3))
    else:
        texture = textures.hair(rng) if kind < 0.5 else textures.clutter(rng, data)
    _paint(image, _piece(rng, texture), np.clip(depth / rng.uniform(1, 4) + 0.5, 0, 1))
    return beyond
