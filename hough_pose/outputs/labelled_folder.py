"""Frames with labels, in the layout that the trainer reads as a user's own data."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from PIL import Image

from hough_pose.errors import InputError
from hough_pose.outputs.tables import plain
from hough_pose.pipeline import Result
from hough_pose.sources.calibration import CAMERA_FILE
from hough_pose.sources.record import Record

LABELS_FILE = "labels.jsonl"
MODEL_LABELLED = {"labelled_by": "model"}
_LABELS = ("position", "rotation", "box", "landmarks", "pixels", "score")


class LabelledFolder:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder, self.count = folder, 0
        self._cameras: dict[str, Any] = {}

    def write(self, record: Record, result: Result) -> None:
        heads = [{name: plain(name, getattr(head, name)) for name in _LABELS} for head in result.in_frame]
        self.add(record, MODEL_LABELLED | {"heads": heads})

    def add(self, record: Record, labels: dict[str, Any]) -> None:
        frame, names = record.frame, {}
        for kind, image, camera in (
            ("depth", frame.depth, frame.depth_camera),
            ("color", frame.color, frame.color_camera),
        ):
            if image is not None:
                names[kind] = f"{self.count:06d}_{kind}.{'tif' if image.dtype.kind == 'f' else 'png'}"
                Image.fromarray(image).save(self._folder / names[kind], compress_level=1)
                self._hold(kind, asdict(camera) if camera else None, record)
        if (between := frame.color_from_results) is not None:
            rig = {"rotation": between[:3, :3].tolist(), "translation": between[:3, 3].tolist()}
            self._cameras["color_from_depth"] = rig
        with (self._folder / LABELS_FILE).open("a") as file:
            print(json.dumps(names | labels), file=file)
        self.count += 1

    def _hold(self, kind: str, camera: dict[str, Any] | None, record: Record) -> None:
        if self._cameras.setdefault(kind, camera) != camera:
            raise InputError(f"the {kind} calibration changes at frame {record.name}; a folder holds one")

    def finish(self) -> None:
        cameras = {name: values for name, values in self._cameras.items() if values}
        (self._folder / CAMERA_FILE).write_text(json.dumps(cameras, indent=2) + "\n")
