"""Opens whichever kind of input a path holds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hough_pose.errors import InputError, naming
from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera
from hough_pose.sources import biwi, images


@dataclass
class Record:
    name: str
    frame: Frame
    truth: tuple[np.ndarray, np.ndarray] | None = None  # the face frame's rotation and position


@dataclass
class Recording:
    records: Iterator[Record]
    is_sequence: bool  # loose images may have nothing to do with each other


def open_recordings(
    path: Path, camera_file: Path | None = None, topic: str | None = None, whole: bool = False
) -> list[Recording]:
    """One recording, or one for each sequence of a Biwi root. With `whole`, Biwi's colour and labels are read too."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if (path / "metadata.yaml").exists() or path.suffix.lower() in (".mcap", ".db3"):
        from hough_pose.sources.bag import read_frames

        return [Recording((Record(str(index), frame) for index, frame in enumerate(read_frames(path, topic))), True)]
    if path.is_file() and biwi.is_biwi_depth(path):
        sequence = biwi.BiwiSequence(path.parent)
        numbers = [number for number in sequence.numbers if sequence.depth_path(number).name == path.name]
        return [Recording(_biwi_records(sequence, numbers, path.parent, whole), False)]
    if path.is_dir() and (sequences := list(biwi.find_sequences(path))):
        return [Recording(_biwi_records(sequence, sequence.numbers, path, whole), True) for sequence in sequences]
    paths = images.find_depth_images(path) if path.is_dir() else [path]
    if not paths:
        raise InputError(f"{path}: no Biwi frames, rosbag2 or 16-bit depth images in this folder")
    return [Recording(_image_records(paths, camera_file or paths[0].parent / images.CAMERA_FILE), False)]


def _biwi_records(sequence: biwi.BiwiSequence, numbers: list[int], root: Path, whole: bool) -> Iterator[Record]:
    for number in numbers:
        name = sequence.depth_path(number).relative_to(root).as_posix()
        yield Record(name, sequence.frame(number, with_color=whole), sequence.pose(number) if whole else None)


def _image_records(paths: list[Path], camera_file: Path) -> Iterator[Record]:
    camera: Camera | None = None
    for number, path in enumerate(paths, 1):
        depth = images.read_depth_image(path)  # first, so that a photo is not mistaken for depth without a calibration
        camera = camera or images.read_camera(camera_file)
        with naming(path):
            frame = Frame(depth, camera, stamp=number / biwi.FRAME_RATE)
        yield Record(path.name, frame)
