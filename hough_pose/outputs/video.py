"""An annotated video of a recording."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from hough_pose.errors import InputError
from hough_pose.head import Head
from hough_pose.outputs.drawing import annotate
from hough_pose.sources.recording import Record

CODECS = {".mp4": "mp4v", ".avi": "MJPG"}
_FRAME_RATE = 30


class Video:
    def __init__(self, path: Path) -> None:
        self._path, self._writer = path, cv2.VideoWriter()
        self._size = (0, 0)

    def write(self, record: Record, heads: Sequence[Head]) -> None:
        image = annotate(record.frame, heads)
        if not self._writer.isOpened():
            self._size = (image.shape[1], image.shape[0])
            codec = CODECS[self._path.suffix.lower()]
            if not self._writer.open(
                str(self._path), int.from_bytes(codec.encode(), "little"), _FRAME_RATE, self._size
            ):
                raise InputError(f"{self._path.name}: this OpenCV cannot write {codec} video")
        if image.shape[1::-1] != self._size:  # OpenCV would silently drop the frame
            image = np.asarray(ImageOps.pad(Image.fromarray(image), self._size))
        self._writer.write(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        self._writer.release()
