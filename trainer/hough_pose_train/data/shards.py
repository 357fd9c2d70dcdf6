"""The layout that `synthesize` writes: folders of shards, each a run of depth images and their labels.

Depth is memory-mapped, so a set may be larger than memory.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hough_pose.detection.proposal import Proposal
from hough_pose.errors import InputError
from hough_pose.geometry.camera import Camera
from hough_pose.outputs.files import new_output
from hough_pose_train.data.view import View

SETTINGS_FILE = "synthesis.json"
_ROW = np.dtype(
    [
        ("intrinsics", "f8", 4),
        ("size", "i4", 2),
        ("distortion", "f8", 8),
        ("head_count", "i4"),
        ("focus", "f4", (2, 3)),
        ("sensor", "U16"),
    ]
)


def write_shard(folder: Path, views: Sequence[View]) -> None:
    rows = [
        (
            (view.camera.fx, view.camera.fy, view.camera.cx, view.camera.cy),
            (view.camera.width, view.camera.height),
            (*view.camera.distortion, *[0] * 8)[:8],
            len(view.heads),
            np.full((2, 3), np.nan) if view.focus is None else (view.focus.skull_centre, view.focus.up),
            view.sensor,
        )
        for view in views
    ]
    depth, heads = np.concatenate([view.depth.ravel() for view in views]), np.concatenate([v.heads for v in views])
    save_arrays(folder, {"depth": depth, "heads": heads, "views": np.array(rows, _ROW)})


def save_arrays(folder: Path, arrays: dict[str, np.ndarray]) -> None:
    with new_output(folder) as draft:
        draft.mkdir()
        for name, array in arrays.items():
            np.save(draft / f"{name}.npy", array)


def load_arrays(folder: Path, names: Sequence[str]) -> list[np.ndarray]:
    try:
        return [np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in names]
    except (ValueError, EOFError) as error:
        raise InputError(f"{folder}: the shard is damaged: {error}") from error


def find_shards(root: Path, index: str = "views") -> list[Path]:
    return sorted(
        path.parent for path in root.rglob(f"{index}.npy") if not path.parent.parent.name.startswith(".partial-")
    )


def is_held_out(shard: Path) -> bool:
    settings = shard.parent / SETTINGS_FILE
    return settings.exists() and bool(json.loads(settings.read_bytes())["held_out"])


class MappedFolder:
    """Pickles as its folder, so that a worker process maps the arrays again instead of receiving a copy."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return type(self), (self._folder,)


class Shard(MappedFolder):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._depth, self._heads, self._rows = load_arrays(folder, ("depth", "heads", "views"))
        self._pixel_starts = np.r_[0, np.cumsum(self._rows["size"].prod(1))]
        self._head_starts = np.r_[0, np.cumsum(self._rows["head_count"])]
        is_close_up = np.isfinite(self._rows["focus"][:, 0, 0])
        self.close_ups, self.overviews = np.flatnonzero(is_close_up), np.flatnonzero(~is_close_up)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> View:
        intrinsics, (width, height), distortion, _, focus, sensor = self._rows[index].item()
        fx, fy, cx, cy = intrinsics
        return View(
            self._depth[self._pixel_starts[index] : self._pixel_starts[index + 1]].reshape(height, width),
            Camera(fx, fy, cx, cy, width, height, distortion),
            self._heads[self._head_starts[index] : self._head_starts[index + 1]],
            None if np.isnan(focus[0, 0]) else Proposal(*focus),
            sensor,
        )
