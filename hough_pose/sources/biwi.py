"""The Biwi Kinect Head Pose Database (Fanelli et al.), in its own layout."""

from __future__ import annotations

import re
import struct
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from hough_pose.errors import InputError, naming
from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera, check_image_size
from hough_pose.geometry.face import CENTRE, FACING_CAMERA
from hough_pose.geometry.rotations import from_euler, rigid
from hough_pose.sources.calibration import checked_rotation
from hough_pose.sources.images import read_color
from hough_pose.sources.text import read_numbers

FRAME_RATE = 30
FACE_FROM_BIWI = FACING_CAMERA
"""Right-multiplies a Biwi rotation. It only renames the axes: Biwi's zero is taken as ours, with nothing fitted."""

_DEPTH_NAME = re.compile(r"frame_(\d+)_depth\.bin", re.IGNORECASE)
_TWO_INTEGERS = struct.Struct("<ii")


def read_depth(path: Path) -> np.ndarray:
    """A width and height, then runs of empty pixels and of millimetres."""
    content = path.read_bytes()
    with naming(path):
        try:
            width, height = _TWO_INTEGERS.unpack_from(content)
            check_image_size(width, height)
            image, pixel, byte = bytearray(2 * width * height), 0, _TWO_INTEGERS.size
            while pixel < width * height:
                empty, full = _TWO_INTEGERS.unpack_from(content, byte)
                start, pixel, byte = pixel + empty, pixel + empty + full, byte + _TWO_INTEGERS.size + 2 * full
                if empty < 0 or full < 0 or pixel > width * height:
                    raise InputError(f"the file is damaged: a run does not fit its {width}x{height} image")
                if byte > len(content):
                    raise struct.error
                image[2 * start : 2 * pixel] = content[byte - 2 * full : byte]
        except struct.error:
            raise InputError(f"the file is truncated: it ends after {len(content)} bytes, inside the image") from None
    return np.frombuffer(image, "<u2").reshape(height, width)


def read_calibration(path: Path) -> tuple[Camera, np.ndarray]:
    """The camera, and the 4x4 matrix that takes the depth camera's points to it."""
    numbers = read_numbers(path, (27,), "K, four distortion terms, R, t, width and height")
    (fx, _, cx, _, fy, cy, *_), distortion, rotation, shift, (width, height) = np.split(numbers, [9, 13, 22, 25])
    from_depth = rigid(_rotation(path, rotation), shift / 1000)
    with naming(path):
        return Camera(fx, fy, cx, cy, width, height, tuple(distortion)), from_depth


def read_pose(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The face frame's rotation and position, from a pose.txt or pose.bin."""
    if path.suffix.lower() == ".txt":
        numbers = read_numbers(path, (12,), "a 3x3 rotation and the head centre")
        rotation, centre = _rotation(path, numbers[:9]), numbers[9:]
    else:
        numbers = np.fromfile(path, "<f4").astype(float)
        if len(numbers) != 6 or not np.isfinite(numbers).all():
            raise InputError(f"{path}: the file is truncated or damaged: a pose is six finite float32 values")
        rotation, centre = from_euler(np.radians(numbers[3:])), numbers[:3]
    rotation = rotation @ FACE_FROM_BIWI
    return rotation, centre / 1000 - rotation @ CENTRE


def _rotation(path: Path, numbers: np.ndarray) -> np.ndarray:
    with naming(path):
        return checked_rotation(numbers.reshape(3, 3))


class BiwiSequence:
    """One folder of frames. `numbers` lists them in order, with Biwi's gaps."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files = {path.name.lower(): path for path in folder.iterdir()}
        matches = (_DEPTH_NAME.fullmatch(name) for name in self._files)
        self._stems = {int(match[1]): f"frame_{match[1]}" for match in matches if match}
        self.numbers = sorted(self._stems)
        self.depth_camera, _ = self._calibration("depth.cal")

    def _calibration(self, name: str) -> tuple[Camera, np.ndarray]:
        if name not in self._files:
            raise InputError(f"{self.folder / name}: the calibration is missing; each Biwi sequence has its own")
        return read_calibration(self._files[name])

    @cached_property
    def _color_calibration(self) -> tuple[Camera, np.ndarray]:
        return self._calibration("rgb.cal")

    def _file(self, number: int, ending: str) -> Path | None:
        return self._files.get(f"{self._stems[number]}_{ending}")

    def depth_path(self, number: int) -> Path:
        return self._files[f"{self._stems[number]}_depth.bin"]

    def frame(self, number: int, modalities: Collection[str] = ("depth",)) -> Frame:
        path, color_path = self.depth_path(number), self._file(number, "rgb.png") if "color" in modalities else None
        if "depth" not in modalities and not color_path:
            raise InputError(f"{path}: there is no colour image beside it")
        depth = read_depth(path) if "depth" in modalities else None
        color = read_color(color_path) if color_path else None
        color_camera, color_from_depth = self._color_calibration if color_path else (None, None)
        with naming(path):
            return Frame(depth, self.depth_camera, color, color_camera, color_from_depth, stamp=number / FRAME_RATE)

    def pose_path(self, number: int) -> Path | None:
        return self._file(number, "pose.txt") or self._file(number, "pose.bin")

    def pose(self, number: int) -> tuple[np.ndarray, np.ndarray] | None:
        path = self.pose_path(number)
        return read_pose(path) if path else None


def is_biwi_depth(path: Path) -> bool:
    return bool(_DEPTH_NAME.fullmatch(path.name))


def find_sequences(root: Path) -> Iterator[BiwiSequence]:
    """The folder itself if it is a sequence, or else the sequences directly in it."""
    folders = [root] if any(map(is_biwi_depth, root.iterdir())) else sorted(filter(Path.is_dir, root.iterdir()))
    return (BiwiSequence(folder) for folder in folders if any(map(is_biwi_depth, folder.iterdir())))
