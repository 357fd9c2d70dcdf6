"""Opens the mouth of a face in a photo. Few photos show a yawn, and a network would take the low chin for a nod."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from hough_pose.geometry.face import FACE_HEIGHT, LANDMARK_COUNT
from hough_pose_train.data.picture import Picture
from hough_pose_train.synthesis.mesh import smoothstep

_UPPER_LIP, _LOWER_LIP = [48, 61, 62, 63, 54], [48, 67, 66, 65, 54]
_ON_THE_JAW = np.r_[2:15, 55:60, 65:68, LANDMARK_COUNT + 4]
_JAW_WIDTH = 2.6  # in widths of the mouth


def with_open_mouth(rng: Generator, picture: Picture) -> Picture:
    """For an upright close-up that shows both corners of the mouth. The pose stays as it is."""
    faces = picture.faces.copy()
    face, (height, width) = faces[0], picture.image.shape[:2]
    points, drop = face["points"], rng.uniform(0.04, 0.2) * face["size"]
    seam = (points[_UPPER_LIP] + points[_LOWER_LIP]) / 2
    if not (np.diff(seam[:, 0]) > 0).all():
        return picture
    middle, reach, stretch = seam[[0, -1], 0].mean(), (seam[-1, 0] - seam[0, 0]) / 2, 1.8 * drop + 0.05 * face["size"]

    def profile(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The seam's row, how far the lips part, and how much farther the jaw drops below them."""
        across = (x - middle) / reach
        gap = drop * np.sqrt((1 - across**2).clip(0))
        return np.interp(x, *seam.T), gap, drop * np.exp(-((across / _JAW_WIDTH) ** 4)) - gap

    columns, rows = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    line, gap, more = (values.astype(np.float32) for values in profile(columns))
    below = rows - line
    origins = rows - np.minimum(below, gap).clip(0) - more * smoothstep((below - gap) / stretch)
    image = cv2.remap(picture.image, np.tile(columns, (height, 1)), origins.astype(np.float32), cv2.INTER_LINEAR)
    inside = np.empty_like(image)
    inside[:] = np.array([60, 22, 24]) * rng.uniform(0.2, 1.4)
    inside[below > drop * rng.uniform(0.5, 1.1)] = np.array([150, 70, 75]) * rng.uniform(0.4, 1.1)
    inside[below < face["size"] * rng.uniform(-0.01, 0.035)] = np.array([215, 205, 190]) * rng.uniform(0.5, 1)
    share = np.minimum(below, gap - below).clip(0, 1).astype(np.float32)
    image = cv2.blendLinear(cv2.blur(inside, (3, 3)), image, share, 1 - share)

    line, gap, more = profile(points[_ON_THE_JAW, 0])
    shifts = gap
    for _ in range(8):  # inverts the mapping above
        shifts = gap + more * smoothstep((points[_ON_THE_JAW, 1] - line + shifts - gap) / stretch)
    points[_ON_THE_JAW, 1] += shifts
    face["shape"][_ON_THE_JAW[:-1], 2] -= np.nan_to_num(shifts[:-1]) * FACE_HEIGHT / face["size"]
    return Picture(image, faces, picture.source)
