"""What structured-light, active-stereo and time-of-flight cameras make of a clean rendering.

Baselines, focal lengths and disparity steps are those of common devices. `hough-pose-train evaluate` compares
the noise with real frames.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import cv2
import numba
import numpy as np
from numpy.random import Generator

SENSOR_KINDS = ("structured_light", "active_stereo", "time_of_flight")
_FIELD_SIDE = 1024


@dataclass(frozen=True)
class Sensor:
    kind: str
    focal: float  # in the device's own pixels, in which its noise is described
    baseline: float
    noise: float  # pixels of disparity, or for time of flight metres at 1 m
    window: float  # the width in pixels over which the device's errors are alike


def random_sensor(rng: Generator, kind: str) -> Sensor:
    if kind == "structured_light":
        return Sensor(kind, rng.uniform(525, 600), 0.075, rng.uniform(0.035, 0.1), rng.uniform(3, 6))
    if kind == "active_stereo":
        devices = [(425.0, 0.05), (640.0, 0.05), (425.0, 0.095), (640.0, 0.095), (900.0, 0.055), (800.0, 0.075)]
        focal, baseline = devices[rng.choice(len(devices))]
        return Sensor(kind, focal * rng.uniform(0.9, 1.05), baseline, rng.uniform(0.04, 0.12), rng.uniform(5, 12))
    return Sensor(kind, rng.uniform(250, 520), 0, rng.uniform(0.0005, 0.002), 1)


@cache
def _noise_texture(level: int) -> np.ndarray:
    white = np.random.default_rng(level).standard_normal((_FIELD_SIDE, _FIELD_SIDE), np.float32)
    smooth = cv2.GaussianBlur(white, (0, 0), 1.25**level / 3)
    return smooth / smooth.std()


def _field(rng: Generator, shape: tuple[int, ...], width: float) -> np.ndarray:
    """Noise of unit variance with blotches of a given width. Cut from a stored texture, which is far quicker."""
    texture = _noise_texture(int(np.clip(np.rint(np.log(width) / np.log(1.25)), 0, 18)))
    if max(shape) >= _FIELD_SIDE:
        texture = np.pad(texture, (0, max(shape)), "symmetric")
    top, left = (rng.integers(len(texture) - side) for side in shape)
    return texture[top : top + shape[0], left : left + shape[1]]


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _smooth_columns(nearness: np.ndarray, radius: float, jump: float) -> np.ndarray:
    """A tent filter that does not reach across steps of more than `jump` metres."""
    height, width = nearness.shape
    total, weights = nearness.copy(), np.ones_like(nearness)
    limit = np.float32(jump)
    for y in range(height):
        for other in range(max(0, y - int(radius)), min(height, y + int(radius) + 1)):
            weight = np.float32((other != y) * (1 - abs(other - y) / radius))
            for x in range(width):
                here, there = nearness[y, x], nearness[other, x]
                share = weight * np.float32(abs(here - there) < limit * here * there)
                total[y, x] += share * there
                weights[y, x] += share
    return total / weights


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _facing(nearness: np.ndarray, focal: float) -> np.ndarray:
    """The cosine of the angle of incidence. Slopes come from the gentler side, so that edges do not count."""
    height, width = nearness.shape
    cosine = np.ones_like(nearness)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            here = nearness[y, x]
            across = min(abs(nearness[y, x - 1] - here), abs(nearness[y, x + 1] - here))
            down = min(abs(nearness[y - 1, x] - here), abs(nearness[y + 1, x] - here))
            cosine[y, x] = here / np.sqrt(here * here + (across * across + down * down) * np.float32(focal * focal))
    return cosine


def _lit(disparity: np.ndarray, direction: int) -> np.ndarray:
    """What the projector or second camera sees too."""
    landing = np.arange(disparity.shape[1], dtype=np.float32) + disparity[:, ::direction]
    return (landing >= np.maximum.accumulate(landing, 1) - 0.7)[:, ::direction]


def sense(rng: Generator, sensor: Sensor, nearness: np.ndarray, darkness: np.ndarray, focal: float) -> np.ndarray:
    """Millimetres, 0 where there is no reading, from inverse depth rendered at any focal length."""
    nearness = np.maximum(nearness, np.float32(0.02))
    scale = focal / sensor.focal
    # The strength of the returned light, in units where 0 is just too little.
    signal = cv2.blur(_facing(nearness, focal), (3, 3)) - rng.uniform(0.02, 0.25) - darkness * rng.uniform(0.15, 0.95)
    signal -= np.float32(rng.uniform(0, 0.07)) / nearness
    if sensor.kind == "time_of_flight":
        depth = _time_of_flight(rng, sensor, nearness, darkness, signal, scale)
    else:
        depth = _triangulate(rng, sensor, nearness, darkness, signal, scale)
    depth[(depth > rng.uniform(5, 12)) | (depth < 0.15)] = 0
    return (depth * 1000 + 0.5).astype(np.uint16)


def _triangulate(
    rng: Generator, sensor: Sensor, nearness: np.ndarray, darkness: np.ndarray, signal: np.ndarray, scale: float
) -> np.ndarray:
    shape, window, stereo = nearness.shape, sensor.window * scale, sensor.kind == "active_stereo"
    gain = float(sensor.focal * sensor.baseline)
    valid = signal + _field(rng, shape, window * rng.uniform(1.5, 4)) * (0.04 + 0.3 * darkness) > 0
    valid &= _lit(nearness * (gain * scale), int(rng.choice((-1, 1))))
    if rng.random() < 0.25:  # registration to a colour camera casts a second shadow
        valid &= _lit(nearness * (sensor.focal * scale * rng.uniform(0.015, 0.05)), int(rng.choice((-1, 1))))

    # Block matching widens near things, rounds off detail, and fails in patches along edges.
    side = 1 + int(rng.uniform(0, 0.9) * window + rng.random())
    kernel = np.ones((side | 1, side | 1), np.uint8)
    nearest = cv2.dilate(nearness, kernel)
    widened = (nearest - nearness) * gain > 1.5
    nearness = np.where(widened, nearest, nearness)
    if rng.random() < 0.7:
        valid |= widened & (cv2.dilate((valid & ~widened).view(np.uint8), kernel) > 0)
    steps = cv2.morphologyEx(nearness, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) * gain > 1.5 / min(scale, 1)
    near_edge = cv2.blur(steps.astype(np.float32), (int(2 * window) | 1,) * 2)
    valid &= _field(rng, shape, window * 3) + near_edge * rng.uniform(0, 6) < rng.uniform(2.8, 4.5)
    radius, jump = max(1.0, window * rng.uniform(0.3, 0.95)), rng.uniform(0.03, 0.25 if stereo else 0.1)
    nearness = cv2.transpose(_smooth_columns(cv2.transpose(_smooth_columns(nearness, radius, jump)), radius, jump))

    error = 0.9 * _field(rng, shape, window) + 0.4 * _field(rng, shape, window * 4)
    levels = (32 if rng.random() < 0.85 else 8) if stereo else 8
    disparity = nearness * gain + error * (0.6 + darkness + 2 * near_edge + 0.15 / nearness.clip(0.25)) * sensor.noise
    offset = rng.random()
    depth = valid * (gain * levels / (np.rint(disparity * levels + offset) - offset).clip(1))

    wobble = scale * sensor.window * rng.uniform(0.1, 0.26)
    x = np.arange(shape[1], dtype=np.float32) + _field(rng, shape, window * 1.3) * wobble
    y = np.arange(shape[0], dtype=np.float32)[:, None] + _field(rng, shape, window * 1.3) * wobble
    return cv2.remap(depth, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


def _time_of_flight(
    rng: Generator, sensor: Sensor, nearness: np.ndarray, darkness: np.ndarray, signal: np.ndarray, scale: float
) -> np.ndarray:
    shape, depth = nearness.shape, 1 / nearness
    # A pixel on an edge mixes both sides by their brightness, and flies between them unless the device drops it.
    brightness, blur = nearness * nearness * (1.15 - darkness.clip(max=1)), max(scale * rng.uniform(0.4, 0.9), 0.3)
    mixed = cv2.GaussianBlur(brightness * depth, (0, 0), blur) / cv2.GaussianBlur(brightness, (0, 0), blur)
    valid = (np.abs(mixed - depth) < 0.015 * depth) | (_field(rng, shape, scale) > rng.uniform(-1, 3))
    valid &= signal + 0.15 + _field(rng, shape, scale * rng.uniform(1, 3)) * 0.12 > 0
    # Light that bounces twice, or inside skin and hair, pushes hollows back.
    hollow = (mixed - cv2.blur(mixed, (int(12 * scale) | 1,) * 2)).clip(-0.01, 0.01)
    bias = hollow * rng.uniform(-0.15, 0.3) + darkness * rng.uniform(0, 0.012)
    spread = sensor.noise * np.maximum(depth, 0.8) ** 1.2 / np.sqrt(signal.clip(0, 1) + 0.08)
    return (mixed + bias + spread * _field(rng, shape, scale * rng.uniform(1, 2))) * valid
