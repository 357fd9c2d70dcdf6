"""What cheap cameras and poor light do to a picture."""

from __future__ import annotations

import math

import cv2
import numpy as np
from numpy.random import Generator

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]
_NOISE = np.random.default_rng(0).normal(0, 1, 1 << 18).astype(np.float32)


def relit(rng: Generator, image: np.ndarray) -> np.ndarray:
    """Exposure, gamma, haze and white balance, and now and then the noise of a dark room."""
    channels, is_dark = image.size // (image.shape[0] * image.shape[1]), rng.random() < 0.08
    gain = rng.uniform(0.08, 0.4) if is_dark else math.exp(rng.normal(0, 0.2))
    haze = rng.uniform(0, 0.3) if rng.random() < 0.15 else 0
    curve = (haze + (1 - haze) * _LEVELS ** math.exp(rng.normal(0, 0.25))) * gain * rng.normal(255, 16, channels)
    image = cv2.LUT(image, curve.clip(0, 255).astype(np.uint8).reshape(1, 256, channels))
    if is_dark or rng.random() < 0.12:
        noise = _NOISE[rng.integers(len(_NOISE) - image.size) :][: image.size].reshape(image.shape)
        image = cv2.addWeighted(image, 1, noise, rng.uniform(0.5, 3 if is_dark else 7), 0, dtype=cv2.CV_8U)
    return image


def blurred(rng: Generator, image: np.ndarray, most: float) -> np.ndarray:
    """Out of focus, or smeared along a line, by up to `most` pixels."""
    if rng.random() < 0.6:
        return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, most / 2))
    reach, angle = rng.uniform(1, most), rng.uniform(0, math.pi)
    middle, end = math.ceil(most), np.rint([reach * math.cos(angle), reach * math.sin(angle)]).astype(int)
    kernel = np.zeros((2 * middle + 1,) * 2, np.float32)
    cv2.line(kernel, (middle - end).tolist(), (middle + end).tolist(), 1.0)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def shaded(rng: Generator, image: np.ndarray, spread: float) -> np.ndarray:
    """Lit unevenly. `spread` is of the logarithm of the light."""
    light = np.exp(rng.normal(0, spread, (rng.integers(2, 5), rng.integers(2, 5), 1))) * 64
    light = light.clip(0, 255).astype(np.uint8).repeat(image.size // (image.shape[0] * image.shape[1]), 2)
    return cv2.multiply(image, cv2.resize(light, image.shape[1::-1]), scale=1 / 64)


def dotted(rng: Generator, grey: np.ndarray) -> np.ndarray:
    """As an infrared camera sees a depth projector's pattern."""
    noise = _NOISE[rng.integers(len(_NOISE) - grey.size) :][: grey.size].reshape(grey.shape)
    dots = cv2.GaussianBlur((noise > rng.uniform(1.3, 2.3)).astype(np.float32), (0, 0), rng.uniform(0.4, 0.9))
    return cv2.multiply(grey, rng.uniform(0.4, 1) + dots * rng.uniform(1, 4), dtype=cv2.CV_8U)


def compressed(rng: Generator, image: np.ndarray) -> np.ndarray:
    _, content = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(12, 70))])
    return cv2.imdecode(content, cv2.IMREAD_UNCHANGED)
