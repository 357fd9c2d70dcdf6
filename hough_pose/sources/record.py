"""What every kind of input is asked, and what it gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hough_pose.frame import Frame
from hough_pose.sources.calibration import CAMERA_FILE, Cameras, read_cameras
from hough_pose.sources.losses import Losses


@dataclass
class Record:
    name: str
    frame: Frame
    truth: tuple[np.ndarray, np.ndarray] | None = None  # the face frame's rotation and position
    results_from_frame: np.ndarray | None = None  # while colour stands in for a depth camera that fell silent
    stored_size: tuple[int, int] | None = None  # the width and height of a photo that was scaled down
    expected: int | None = None  # frames in the whole recording, where that is known
    source: str = ""  # the recording's path, in a run over several


@dataclass
class Recording:
    """`records` raises an InputError after the last good frame of an input that ends early."""

    records: Iterator[Record]
    is_sequence: bool  # loose images may have nothing to do with each other
    path: Path
    files: Sequence[Path]  # all that it reads, which no output may replace


@dataclass(frozen=True)
class Reading:
    modalities: Sequence[str] = ("depth", "color")
    camera_file: Path | None = None
    topics: Sequence[str] = ()
    with_truth: bool = False  # Biwi's labels
    truth_topic: str = ""  # a bag's
    losses: Losses = field(default_factory=lambda: Losses(is_strict=True))

    def cameras(self, folder: Path, needs_depth: bool = False) -> Cameras:
        """The calibration that was named, or else the folder's own."""
        return read_cameras(self.camera_file or folder / CAMERA_FILE, not needs_depth and not self.camera_file)
