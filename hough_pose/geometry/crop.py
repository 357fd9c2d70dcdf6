"""A metric, upright crop around one head, as the depth refine network sees it.

A virtual camera looks straight at the head, so distance, focal length, lens and place in the image drop out. Its
pixels are 4 mm wide on the face and grow outwards, which takes in the shoulders at no extra cost.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np

from hough_pose.geometry.camera import Camera
from hough_pose.geometry.face import MIRRORED_LANDMARKS
from hough_pose.geometry.resample import sample_depth
from hough_pose.geometry.rotations import about_axis, looking_at

SIDE = 64
SAMPLES = 2 * SIDE  # the network averages four readings a pixel
FACE_PLANE = 0.06  # how far before the middle of the head the pixels have their nominal size

_STEPS = (np.arange(SIDE) - (SIDE - 1) / 2) / (SIDE / 2)
OFFSETS = (0.128 * _STEPS + 0.162 * _STEPS**5).astype(np.float32)
"""Metres from the crop's centre, for each row or column."""

_PLANE = np.stack([*np.meshgrid(OFFSETS, OFFSETS), np.ones((SIDE, SIDE), np.float32)]).reshape(3, -1)
_OTHER_SIDE = np.array([1, -1, 1], np.float32)

PerLandmark = TypeVar("PerLandmark", np.ndarray, np.ndarray | None)


@dataclass(frozen=True)
class Crop:
    axes: np.ndarray  # the virtual camera's, as columns in the real one's frame
    distance: float  # to the crop's origin, along its z axis
    is_mirrored: bool = False

    @classmethod
    def around(cls, middle: np.ndarray, up: np.ndarray, mirrored: bool = False) -> Crop:
        towards = looking_at(middle)
        x, y, _ = up @ towards
        axes = towards @ about_axis(2, math.atan2(x, -y))
        return cls(axes * (-1, 1, 1) if mirrored else axes, max(math.sqrt(middle @ middle), 2 * FACE_PLANE), mirrored)

    def relabel(
        self, rotation: np.ndarray, shape: PerLandmark, seen: PerLandmark
    ) -> tuple[np.ndarray, PerLandmark, PerLandmark]:
        """Swaps a face's left and right if the crop is mirrored. It is its own inverse."""
        if not self.is_mirrored:
            return rotation, shape, seen
        if shape is None or seen is None:
            return rotation * _OTHER_SIDE, shape, seen
        return rotation * _OTHER_SIDE, shape[MIRRORED_LANDMARKS] * _OTHER_SIDE, seen[MIRRORED_LANDMARKS]

    @property
    def origin(self) -> np.ndarray:
        return self.axes[:, 2] * self.distance

    def sample(self, depth: np.ndarray, camera: Camera) -> np.ndarray:
        """Depth along the virtual camera's axis, SAMPLES a side."""
        rays = (self.axes * (1, 1, self.distance - FACE_PLANE)).astype(np.float32) @ _PLANE
        pixels = camera.project(rays.T).reshape(SIDE, SIDE, 2)
        gain = (self.distance - FACE_PLANE) / np.maximum(rays[2], 1e-6).reshape(SIDE, SIDE)
        size = (SAMPLES, SAMPLES)
        return sample_depth(depth, cv2.resize(pixels, size), cv2.resize(gain, size))
