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
_FRAMES_FOR_A_RATE, _USUAL_RATE = 8, 30.0


class Video:
    """It plays at the rate of the first frames' stamps."""

    def __init__(self, path: Path) -> None:
        self._path, self._writer = path, cv2.VideoWriter()
        self._size = (0, 0)
        self._held: list[np.ndarray] = []
        self._stamps: list[float] = []

    def write(self, record: Record, heads: Sequence[Head]) -> None:
        self._held.append(annotate(record.frame, heads))
        if len(self._stamps) < _FRAMES_FOR_A_RATE:
            self._stamps.append(record.frame.stamp or 0)
        else:
            self._flush()

    def _open(self) -> None:
        steps = [step for step in np.diff(self._stamps) if 0.002 < step <= 1]
        rate, codec = round(1 / np.median(steps), 2) if steps else _USUAL_RATE, CODECS[self._path.suffix.lower()]
        self._size = (self._held[0].shape[1], self._held[0].shape[0])
        if not self._writer.open(str(self._path), int.from_bytes(codec.encode(), "little"), rate, self._size):
            raise InputError(f"{self._path.name}: this OpenCV cannot write {codec} video")

    def _flush(self) -> None:
        if self._held and not self._writer.isOpened():
            self._open()
        for image in self._held:
            if image.shape[1::-1] != self._size:  # OpenCV would silently drop the frame
                image = np.asarray(ImageOps.pad(Image.fromarray(image), self._size))
            self._writer.write(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        self._held.clear()

    def close(self) -> None:
        self._flush()
        self._writer.release()
