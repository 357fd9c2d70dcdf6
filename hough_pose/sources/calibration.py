"""Calibration files: camera.json, and the YAML that ROS's camera_calibration saves."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hough_pose.errors import InputError, naming
from hough_pose.frame import MILLIMETRE, Frame, check_depth_scale, checked_extrinsics
from hough_pose.geometry.camera import MAX_IMAGE_SIDE, Camera
from hough_pose.geometry.rotations import rigid

CAMERA_FILE = "camera.json"
_CAMERA_KEYS = [field.name for field in dataclasses.fields(Camera)]
_NEEDED_KEYS = ("fx", "fy", "cx", "cy", "width", "height")
_RIG_KEYS = ("depth", "color", "color_from_depth", "depth_scale")
_POSE_KEYS = ("rotation", "translation")
_ORTHONORMAL = 0.02  # as far as a rotation typed with two decimals strays


class Cameras(NamedTuple):
    """A file with one unnamed camera gives `depth`, whose view the colour images then share."""

    depth: Camera | None = None
    color: Camera | None = None
    color_from_depth: np.ndarray | None = None
    depth_scale: float = MILLIMETRE

    def frame(self, depth: np.ndarray | None, color: np.ndarray | None, stamp: float | None = None) -> Frame:
        return Frame(
            depth, self.depth, color, self.color, self.color_from_depth, stamp=stamp, depth_scale=self.depth_scale
        )


def size_as_read(width: int, height: int) -> tuple[int, int]:
    """A photo too large for a Frame is scaled down by a whole factor, and so is its calibration."""
    factor = max(math.ceil(max(width, height) / MAX_IMAGE_SIDE), 1)
    return math.ceil(width / factor), math.ceil(height / factor)


def read_cameras(path: Path, optional: bool = False) -> Cameras:
    if not path.is_file():
        if optional:
            return Cameras()
        raise InputError(f"{path}: the calibration is missing; depth images need one, beside them or given by --camera")
    with naming(path):
        try:
            if path.suffix.lower() in (".yaml", ".yml"):
                return _cameras(_yaml_fields(path), optional)
            return _cameras(json.loads(path.read_bytes()), optional)
        except InputError:
            raise
        except (ValueError, TypeError, KeyError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"not a calibration in JSON or in ROS's YAML: {cause}") from error


def _yaml_fields(path: Path) -> Any:
    import yaml  # other inputs need not wait for it to load

    try:
        fields = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
    if not isinstance(fields, dict) or "camera_matrix" not in fields:
        return fields
    fx, _, cx, _, fy, cy, *_ = fields["camera_matrix"]["data"]
    lens = fields["distortion_coefficients"]["data"], fields.get("distortion_model", "plumb_bob")
    return dict(zip(_CAMERA_KEYS, (fx, fy, cx, cy, fields["image_width"], fields["image_height"], *lens), strict=True))


def _cameras(fields: Any, may_be_empty: bool) -> Cameras:
    _check_keys("the file", fields, [*_RIG_KEYS, *_CAMERA_KEYS])
    check_depth_scale(scale := _number("depth_scale", fields.get("depth_scale", MILLIMETRE)))
    if not fields.keys() & {"depth", "color"}:
        flat = {key: value for key, value in fields.items() if key != "depth_scale"}
        return Cameras(_camera("the file", flat) if flat or not (fields or may_be_empty) else None, depth_scale=scale)
    _check_keys("the file", fields, _RIG_KEYS)
    depth, color = (_camera(f"'{name}'", fields[name]) if name in fields else None for name in ("depth", "color"))
    between = fields.get("color_from_depth")
    return Cameras(depth, color, None if between is None else _extrinsics(between), scale)


def _check_keys(name: str, fields: Any, known: Collection[str], needed: Collection[str] = ()) -> None:
    """A misspelt key would otherwise leave its part of the calibration out."""
    if not isinstance(fields, dict):
        raise InputError(f"{name} must hold keys and their values; the keys are {', '.join(known)}")
    if unknown := [repr(key) for key in fields if key not in known]:
        raise InputError(f"{name} has no use for {', '.join(unknown)}; its keys are {', '.join(known)}")
    if missing := [key for key in needed if key not in fields]:
        raise InputError(f"{name} lacks {', '.join(missing)}")


def _number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number, not {value!r}") from None


def _camera(name: str, fields: Any) -> Camera:
    _check_keys(name, fields, _CAMERA_KEYS, _NEEDED_KEYS)
    fields = {**fields, **{key: _number(f"{key} of {name}", fields[key]) for key in _NEEDED_KEYS}}
    width, height = int(fields["width"]), int(fields["height"])
    size = size_as_read(width, height)
    camera = Camera(**{**fields, "width": size[0], "height": size[1]})
    if size == (width, height):
        return camera
    across, down = size[0] / width, size[1] / height
    cx, cy = (camera.cx + 0.5) * across - 0.5, (camera.cy + 0.5) * down - 0.5
    return dataclasses.replace(camera, fx=camera.fx * across, fy=camera.fy * down, cx=cx, cy=cy)


def _extrinsics(fields: Any) -> np.ndarray | None:
    _check_keys("'color_from_depth'", fields, _POSE_KEYS, _POSE_KEYS)
    rotation, translation = (np.array(fields[key], float) for key in _POSE_KEYS)
    if rotation.shape != (3, 3) or translation.size != 3:
        raise InputError("color_from_depth needs a rotation of three rows of three numbers, and a translation of three")
    return checked_extrinsics(rigid(checked_rotation(rotation), translation.ravel()))


def checked_rotation(matrix: np.ndarray) -> np.ndarray:
    if not np.allclose(matrix @ matrix.T, np.eye(3), atol=_ORTHONORMAL) or np.linalg.det(matrix) < 0:
        raise InputError(f"{matrix.tolist()} is not a rotation")
    return matrix
