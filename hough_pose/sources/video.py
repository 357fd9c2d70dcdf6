"""Video files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from hough_pose.errors import InputError, naming
from hough_pose.geometry.camera import check_image_size

VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg")


def read_video(path: Path) -> Iterator[tuple[float, np.ndarray]]:
    """Each frame's seconds and RGB."""
    capture = cv2.VideoCapture(str(path.resolve()))
    try:
        with naming(path):
            if not capture.isOpened():
                raise InputError("not a video that OpenCV can read")
            check_image_size(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
            while (image := capture.read()[1]) is not None:
                yield capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    finally:
        capture.release()
