"""An upright crop around one face, as the colour refine network sees it.

A virtual camera looks straight at the face, so focal length, lens and place in the image drop out.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from hough_pose.geometry.camera import Camera
from hough_pose.geometry.crop import Crop
from hough_pose.geometry.resample import as_rgb, shrunk_around, warp

SIDE = 96
PITCH = 0.0024  # metres a pixel, on a face of the usual size
OFFSETS = (np.arange(SIDE) - (SIDE - 1) / 2) * PITCH
"""Metres from the crop's centre, for each row or column."""

RANGE_UNIT = 0.12
"""The network gives range as this many metres for each factor of e, since it sees only a face's apparent size."""

_PIXELS = np.stack([*np.mgrid[:SIDE, :SIDE][::-1], np.ones((SIDE, SIDE))]).reshape(3, -1).astype(np.float32)
_FACE = slice(SIDE // 4, -SIDE // 4)


def levelled(crop: np.ndarray) -> np.ndarray:
    """The face's brightness and contrast made standard."""
    mean, deviation = cv2.meanStdDev(crop[_FACE, _FACE, 1])
    gain = 44 / (float(deviation[0, 0]) + 5)
    return cv2.addWeighted(crop, gain, crop, 0, 128 - gain * float(mean[0, 0]))


class ColorCrop(Crop):
    """Its origin is the face's anchor."""

    def sample(self, image: np.ndarray, camera: Camera) -> np.ndarray:
        """RGB, SIDE a side."""
        to_rays = self.axes @ np.array([[PITCH, 0, OFFSETS[0]], [0, PITCH, OFFSETS[0]], [0, 0, self.distance]])
        if camera.distortion:
            pixels = camera.project((to_rays.astype(np.float32) @ _PIXELS).T).reshape(SIDE, SIDE, 2)
            step = math.dist(pixels[SIDE // 2, SIDE // 2], pixels[SIDE // 2, SIDE // 2 + 1])
            part, to_part = shrunk_around(image, pixels[:: SIDE // 5, :: SIDE // 5].reshape(-1, 2), step)
            crop = cv2.remap(part, cv2.transform(pixels, to_part[:2]), None, cv2.INTER_LINEAR)
        else:
            crop = warp(image, camera.matrix @ to_rays, SIDE)
        return levelled(as_rgb(crop))
