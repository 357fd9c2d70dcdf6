"""Annotated PNGs."""

from __future__ import annotations

import re
from pathlib import Path

from PIL import Image

from hough_pose.errors import InputError
from hough_pose.outputs.drawing import annotate
from hough_pose.pipeline import Result
from hough_pose.sources.record import Record


def _save(path: Path, record: Record, result: Result) -> None:
    Image.fromarray(annotate(record.frame, result.in_frame)).save(path, "PNG", compress_level=1)


class OnePicture:
    def __init__(self, path: Path) -> None:
        self._path = path

    def write(self, record: Record, result: Result) -> None:
        if self._path.exists():
            raise InputError("a .png holds one frame, and the input has more; name a folder, without an ending")
        _save(self._path, record, result)


class PictureFolder:
    """A PNG for each frame, named after its file, or after its recording and number."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder

    def write(self, record: Record, result: Result) -> None:
        name, _, page = record.name.partition(":") if re.search(r":\d+$", record.name) else (record.name, "", "")
        name, page = (Path(record.source).name, name) if name.isdigit() else (name, page)
        stem = Path(name.replace("/", "_")).stem + (f"_{page:0>6}" if page else "")
        path, copy = self._folder / f"{stem}.png", 1
        while path.exists():  # a.jpg beside a.png, or the same name in two inputs
            copy += 1
            path = self._folder / f"{stem}_{copy}.png"
        _save(path, record, result)
