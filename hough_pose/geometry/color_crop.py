"""An upright crop around one face, as the colour refine network sees it.

A virtual camera looks straight at the face, so focal length, lens and place in the image drop out.
"""

from __future__ import annotations

import cv2
import numpy as np

SIDE = 96
PITCH = 0.0024  # metres a pixel, on a face of the usual size
OFFSETS = (np.arange(SIDE) - (SIDE - 1) / 2) * PITCH
"""Metres from the crop's centre, for each row or column."""

RANGE_UNIT = 0.12
"""The network gives range as this many metres for each factor of e, since it sees only a face's apparent size."""

_FACE = slice(SIDE // 4, -SIDE // 4)


def levelled(crop: np.ndarray) -> np.ndarray:
    """The face's brightness and contrast made standard."""
    mean, deviation = cv2.meanStdDev(crop[_FACE, _FACE, 1])
    gain = 44 / (float(deviation[0, 0]) + 5)
    return cv2.addWeighted(crop, gain, crop, 0, 128 - gain * float(mean[0, 0]))
