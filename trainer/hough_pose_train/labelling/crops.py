"""Cuts what each network trains on out of a photo."""

from __future__ import annotations

import cv2
import numpy as np

from hough_pose.geometry.pyramid import LARGEST_SIZE
from hough_pose.geometry.resample import as_grey, warp, window
from hough_pose_train.data.picture import Picture, moved, roll_of

CLOSE_UP_SIDE, CLOSE_UP_SIZE = 192, 100.0  # pixels, of the picture and of the face in it
_LONGEST_SIDE = 1024


def overview(picture: Picture) -> Picture:
    """Grey, and no larger than the search network can use."""
    height, width = picture.image.shape[:2]
    scale = _LONGEST_SIDE / min(width, height)
    if len(picture.faces):
        scale = min(scale, LARGEST_SIZE / picture.faces["size"].min())
    scale = min(float(scale), 1)
    image = cv2.resize(as_grey(picture.image), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    matrix = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2]])
    return Picture(image, moved(picture.faces, matrix), picture.source, picture.is_complete)


def close_up(image: np.ndarray, faces: np.ndarray, source: str) -> Picture:
    """Upright around the only face of `faces`."""
    to_image = window(faces[0]["face_centre"], faces[0]["size"] / CLOSE_UP_SIZE, roll_of(faces[0]), CLOSE_UP_SIDE)
    return Picture(warp(image, to_image, CLOSE_UP_SIDE), moved(faces, np.linalg.inv(to_image)), source)
