"""An upright crop around one face, as the colour refine network sees it.

A virtual camera looks straight at the face, so focal length, lens and place in the image drop out.
"""

from __future__ import annotations

import math
from functools import cache

import cv2
import numpy as np

from hough_pose.geometry.camera import Camera
from hough_pose.geometry.crop import Crop
from hough_pose.geometry.resample import as_rgb, shrunk_around, warp

SIDE = 96  # as new networks are trained; a model's manifest has its own, and its own pitch
PITCH = 0.0024  # metres a pixel, on a face of the usual size
OFFSETS = (np.arange(SIDE) - (SIDE - 1) / 2) * PITCH
"""Metres from the crop's centre, for each row or column."""

RANGE_UNIT = 0.12
"""The network gives range as this many metres for each factor of e, since it sees only a face's apparent size."""


@cache
def _pixels(side: int) -> np.ndarray:
    return np.stack([*np.mgrid[:side, :side][::-1], np.ones((side, side))]).reshape(3, -1).astype(np.float32)


def levelled(crop: np.ndarray) -> np.ndarray:
    """The face's brightness and contrast made standard."""
    face = slice(len(crop) // 4, -len(crop) // 4)
    mean, deviation = cv2.meanStdDev(crop[face, face, 1])
    gain = 44 / (float(deviation[0, 0]) + 5)
    return cv2.addWeighted(crop, gain, crop, 0, 128 - gain * float(mean[0, 0]))


class ColorCrop(Crop):
    """Its origin is the face's centre."""

    def sample_color(self, image: np.ndarray, camera: Camera, side: int, pitch: float) -> np.ndarray:
        """RGB, levelled."""
        return levelled(self.sample_pixels(image, camera, side, pitch))

    def sample_pixels(self, image: np.ndarray, camera: Camera, side: int, pitch: float) -> np.ndarray:
        corner, half = -(side - 1) / 2 * pitch, side // 2
        to_rays = self.axes @ np.array([[pitch, 0, corner], [0, pitch, corner], [0, 0, self.distance]])
        if camera.distortion:
            pixels = camera.project((to_rays.astype(np.float32) @ _pixels(side)).T).reshape(side, side, 2)
            step = math.dist(pixels[half, half], pixels[half, half + 1])
            part, to_part = shrunk_around(image, pixels[:: side // 5, :: side // 5].reshape(-1, 2), step)
            crop = cv2.remap(part, cv2.transform(pixels, to_part[:2]), None, cv2.INTER_LINEAR)
        else:
            crop = warp(image, camera.matrix @ to_rays, side)
        return as_rgb(crop)
