"""The patches of the paper's networks, and the units of their votes."""

from __future__ import annotations

import cv2
import numpy as np

from hough_pose.geometry.camera import Camera
from hough_pose.geometry.resample import metres_per_unit

DEPTH_PATCH, COLOR_PATCH, STRIDE = 100, 40, 4
OFFSET_UNIT = 0.05  # metres from a patch to the head centre
POINT_UNIT = 12.0  # pixels from a patch to a point; with a larger unit, the weight decay outweighs the votes
_BIWI_FOCAL = 575.8
_FARTHEST = 2.0  # Biwi's frames have no background


def at_biwi_focal(depth: np.ndarray, camera: Camera) -> tuple[np.ndarray, Camera]:
    """Metres, with 0 for no reading. A patch is a fixed number of pixels, so every camera is given Biwi's scale."""
    width, height = round(camera.width * _BIWI_FOCAL / camera.fx), round(camera.height * _BIWI_FOCAL / camera.fy)
    resized = camera.resized(max(width, 1), max(height, 1))
    metres = cv2.resize(depth, (resized.width, resized.height), interpolation=cv2.INTER_NEAREST_EXACT)
    metres = metres * np.float32(metres_per_unit(depth))
    return np.where((metres > 0) & (metres < _FARTHEST), metres, np.float32(0)), resized
