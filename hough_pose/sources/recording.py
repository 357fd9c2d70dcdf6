"""Opens whichever kind of input a path holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hough_pose.errors import InputError, naming
from hough_pose.frame import Frame
from hough_pose.sources import biwi, images
from hough_pose.sources.video import VIDEO_SUFFIXES, read_video


@dataclass
class Record:
    name: str
    frame: Frame
    truth: tuple[np.ndarray, np.ndarray] | None = None  # the face frame's rotation and position
    results_from_frame: np.ndarray | None = None  # while colour stands in for a depth camera that fell silent


@dataclass
class Recording:
    records: Iterator[Record]
    is_sequence: bool  # loose images may have nothing to do with each other


@dataclass(frozen=True)
class Reading:
    modalities: Sequence[str] = ("depth", "color")
    camera_file: Path | None = None
    topics: Sequence[str] = ()
    with_truth: bool = False  # Biwi's labels
    truth_topic: str = ""  # a bag's


def open_recordings(path: Path, how: Reading = Reading()) -> list[Recording]:
    """One recording, or one for each sequence of a Biwi root."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if (path / "metadata.yaml").exists() or path.suffix.lower() in (".mcap", ".db3"):
        return [Recording(_bag_records(path, how), True)]
    if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file():
        return [Recording(_video_records(path, how), True)]
    if path.is_file() and biwi.is_biwi_depth(path):
        sequence = biwi.BiwiSequence(path.parent)
        numbers = [number for number in sequence.numbers if sequence.depth_path(number).name == path.name]
        return [Recording(_biwi_records(sequence, numbers, path.parent, how), False)]
    if path.is_dir() and (sequences := list(biwi.find_sequences(path))):
        return [Recording(_biwi_records(sequence, sequence.numbers, path, how), True) for sequence in sequences]
    paths = images.find_images(path) if path.is_dir() else [path]
    if not paths:
        raise InputError(f"{path}: no Biwi frames, rosbag2 or images in this folder")
    return [Recording(_image_records(paths, how), False)]


def _bag_records(path: Path, how: Reading) -> Iterator[Record]:
    from hough_pose.sources.bag import read_captures  # other inputs need not wait for rosbags to load

    for index, (capture, pose) in enumerate(read_captures(path, how.topics, how.modalities, how.truth_topic)):
        truth = None if pose is None else (pose[:3, :3], pose[:3, 3])
        yield Record(str(index), capture.frame, truth, capture.results_from_frame)


def _cameras_for(path: Path, how: Reading, needs_depth: bool) -> images.Cameras:
    is_optional = not needs_depth and not how.camera_file
    return images.read_cameras(how.camera_file or path.parent / images.CAMERA_FILE, is_optional)


def _video_records(path: Path, how: Reading) -> Iterator[Record]:
    cameras = _cameras_for(path, how, needs_depth=False)
    for index, (stamp, color) in enumerate(read_video(path)):
        with naming(path):
            frame = cameras.frame(None, color, stamp)
        yield Record(str(index), frame)


def _biwi_records(sequence: biwi.BiwiSequence, numbers: list[int], root: Path, how: Reading) -> Iterator[Record]:
    folder = sequence.folder.relative_to(root)
    for number in numbers:
        name = (folder / sequence.depth_path(number).name).as_posix()
        yield Record(name, sequence.frame(number, how.modalities), sequence.pose(number) if how.with_truth else None)


def _image_records(paths: list[Path], how: Reading) -> Iterator[Record]:
    """Each depth image with the picture of the same name, or if there is no depth each picture."""
    depths: list[Path] = []
    pictures: list[Path] = []
    for found in paths:
        (depths if images.holds_depth(found) else pictures).append(found)
    pairs: list[tuple[Path | None, Path | None]]
    if "depth" in how.modalities and (depths or "color" not in how.modalities):
        partners = {images.moment_of(path): path for path in pictures if "color" in how.modalities}
        pairs = [(path, partners.get(images.moment_of(path))) for path in depths or pictures]
    else:
        pairs = [(None, path) for path in pictures or depths]  # 16 bits may be infrared
    cameras = None
    for number, (depth_path, color_path) in enumerate(pairs, 1):
        path = depth_path or color_path
        assert path
        depth = images.read_depth_image(depth_path) if depth_path else None
        color = images.read_color(color_path) if color_path else None
        cameras = cameras or _cameras_for(path, how, needs_depth=bool(depth_path))
        with naming(path):
            frame = cameras.frame(depth, color, number / biwi.FRAME_RATE)
        yield Record(path.name, frame)
