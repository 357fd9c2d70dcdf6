"""A user's own recordings: images, a camera.json, and a labels.jsonl in which any label may be missing."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from hough_pose import Camera, Frame
from hough_pose.errors import InputError, naming
from hough_pose.geometry.face import FACE_CENTRE, LANDMARK_COUNT
from hough_pose.geometry.face_fit import Placement
from hough_pose.geometry.rotations import looking_at, transformed
from hough_pose.outputs.labelled_folder import LABELS_FILE, MODEL_LABELLED, LabelledFolder
from hough_pose.sources.images import CAMERA_FILE, read_cameras, read_color, read_depth_image
from hough_pose.sources.recording import Record
from hough_pose_train.data.labels import Labels, read_labels
from hough_pose_train.data.photo_sets import Photo
from hough_pose_train.data.picture import set_placement, unlabelled_faces
from hough_pose_train.data.view import View, unlabelled_heads


@dataclass
class _Line:
    depth: Path | None
    color: Path | None
    heads: list[Labels]
    is_model_labelled: bool


class OwnRecording:
    def __init__(self, folder: Path) -> None:
        self.folder, path = folder, folder / LABELS_FILE
        self._cameras = read_cameras(folder / CAMERA_FILE, optional=True)
        self._lines = []
        for number, text in enumerate(path.read_bytes().splitlines(), 1):
            with naming(f"{path}, line {number}"):
                self._lines += [_parse(text, folder)] if text.strip() else []
        # The depth networks find a head by its position.
        with_depth = [
            index
            for index, line in enumerate(self._lines)
            if line.depth and all("position" in head for head in line.heads)
        ]
        if with_depth and not self._cameras.depth:
            raise InputError(f"{folder / CAMERA_FILE}: the depth images need their calibration")
        self.overviews = self.close_ups = np.array(with_depth, int)
        self.unplaced_frames = sum(bool(line.depth) for line in self._lines) - len(with_depth)
        self.model_labelled_frames = sum(line.is_model_labelled for line in self._lines)
        self.heads_with_landmarks = sum(
            "landmarks" in head for index in with_depth for head in self._lines[index].heads
        )

    def __getitem__(self, index: int) -> View:
        line = self._lines[index]
        assert line.depth and self._cameras.depth
        heads = unlabelled_heads(len(line.heads))
        for head, labels in zip(heads, line.heads, strict=True):
            head["position"], head["rotation"] = labels["position"], labels.get("rotation", np.nan)
            if "landmarks" in labels:
                head["landmarks"][: len(labels["landmarks"])], head["landmarks_seen"] = labels["landmarks"], 1
        stored = read_depth_image(line.depth)
        with naming(line.depth):
            depth = self._cameras.frame(stored, None).depth
        assert depth is not None
        millimetres = np.nan_to_num(depth * 1000, posinf=0).clip(0, 65535).round() if depth.dtype.kind == "f" else depth
        return View(millimetres.astype(np.uint16), self._cameras.depth, heads)

    def photos(self) -> Iterator[Photo]:
        for line in self._lines:
            if line.color:
                yield Photo(
                    "own", line.color.name, False, partial(read_color, line.color), partial(self._faces, line), True
                )

    def labelled_frames(self) -> Iterator[tuple[Frame, list[Labels]]]:
        return ((self._frame(line), line.heads) for line in self._lines)

    def _frame(self, line: _Line) -> Frame:
        depth = read_depth_image(line.depth) if line.depth else None
        return self._cameras.frame(depth, read_color(line.color) if line.color else None)

    def _faces(self, line: _Line) -> np.ndarray:
        faces, to_color = unlabelled_faces(len(line.heads)), self._cameras.color_from_depth if line.depth else None
        for face, labels in zip(faces, line.heads, strict=True):
            face["box"], face["pose_class"] = labels.get("box", np.nan), labels.get("pose_class", np.nan)
            face["points"][LANDMARK_COUNT:] = labels.get("lfw_points", np.nan)
            if "pixels" in labels:
                face["points"][: len(labels["pixels"])] = labels["pixels"]
            if {"rotation", "position"} <= set(labels):
                rotation, face_centre = labels["rotation"], labels["position"] + labels["rotation"] @ FACE_CENTRE
                if to_color is not None:
                    rotation, face_centre = to_color[:3, :3] @ rotation, transformed(face_centre, to_color)
                placement = _placement(rotation, face_centre, self._cameras.color or self._frame(line).image_camera())
                set_placement(face, placement)
                face["rotation"] = placement.rotation
        return faces


def _placement(rotation: np.ndarray, face_centre: np.ndarray, camera: Camera) -> Placement:
    axes = looking_at(face_centre)
    left, right, top, bottom = camera.project(face_centre + np.kron(axes.T[:2], [[-0.05], [0.05]]))
    scale = np.sqrt(np.linalg.norm(right - left) * np.linalg.norm(bottom - top)) / 0.1
    return Placement(axes.T @ rotation, camera.project(face_centre), scale)


def _parse(text: bytes, folder: Path) -> _Line:
    try:
        line = json.loads(text)
        depth, color = (folder / line[key].replace("\\", "/") if line.get(key) else None for key in ("depth", "color"))
        if not depth and not color:
            raise ValueError('it names no "depth" or "color" image')
        return _Line(
            depth, color, [read_labels(head) for head in line["heads"]], MODEL_LABELLED.items() <= line.items()
        )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"not a JSON object with image names and a list of heads: {error!r}") from error


def find_own(root: Path) -> list[OwnRecording]:
    return [OwnRecording(path.parent) for path in sorted(root.rglob(LABELS_FILE))]


def write_own(records: Iterable[Record], folder: Path) -> tuple[int, int]:
    """Writes the frames that have a true pose. Returns their number, and that of the poses that cannot be true."""
    output, unusable = LabelledFolder(folder), 0
    for record in records:
        if record.truth is None:
            continue
        rotation, position = record.truth
        head = {"position": position.tolist(), "rotation": rotation.tolist()}
        try:
            read_labels(head)
        except InputError as error:
            logging.getLogger("hough_pose").warning("skipping frame %s: %s", record.name, error)
            unusable += 1
            continue
        output.add(record, {"heads": [head]})
    if not output.count:
        raise InputError("no frame has a usable ground-truth pose")
    output.finish()
    return output.count, unusable
