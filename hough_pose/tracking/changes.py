"""Tells cheaply whether a view has changed, so that an empty room need not be searched in every frame."""

from __future__ import annotations

import cv2
import numpy as np

from hough_pose.frame import Frame
from hough_pose.geometry.resample import halved, metres_per_unit

_STRIDE, _HALVINGS = 4, 2  # blocks of 16 pixels a side, about the smallest face, from 16 samples each
_LEAST_GREY = 10  # levels in a block's mean; a webcam's noise gives about 2
_LEAST_DEPTH = 0.15  # metres; less than a head before a wall

Thumbnails = dict[float, np.ndarray]  # by the change that counts


def thumbnails(frame: Frame) -> Thumbnails:
    small: Thumbnails = {}
    if frame.color is not None:
        small[_LEAST_GREY] = _blocks(frame.color)
    if frame.depth is not None:
        small[_LEAST_DEPTH / metres_per_unit(frame.depth)] = _blocks(frame.depth)
    return small


def _blocks(image: np.ndarray) -> np.ndarray:
    height, width = (max(side // _STRIDE, 1) for side in image.shape[:2])
    samples = cv2.resize(image, (width, height), interpolation=cv2.INTER_NEAREST)
    return halved(np.nan_to_num(samples, posinf=0, neginf=0), _HALVINGS)


def has_changed(before: Thumbnails, now: Thumbnails) -> bool:
    return before.keys() != now.keys() or any(
        image.shape != before[least].shape or cv2.norm(image, before[least], cv2.NORM_INF) > least
        for least, image in now.items()
    )
