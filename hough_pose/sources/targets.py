"""A file of named places that people may look at."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import yaml

from hough_pose.behavior.attention import CAMERA
from hough_pose.errors import InputError

_FARTHEST = 100.0  # metres; a room's targets in millimetres lie beyond it


def read_targets(path: Path) -> dict[str, np.ndarray]:
    """`name: [x, y, z]` in metres, in the camera's optical frame."""
    try:
        content = yaml.load(path.read_bytes(), yaml.BaseLoader)  # which keeps a name such as `on` or `01` as text
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not YAML: {error}") from error
    if not isinstance(content, dict) or not content:
        raise InputError(f"{path}: each line must be a target, such as `screen: [0, 0.3, 0]`")
    if reserved := {CAMERA, ""} & set(content):
        raise InputError(f"{path}: a target cannot be called '{reserved.pop()}'; looks at the camera need no target")
    return {name: _place(f"{path}: the target '{name}'", value) for name, value in content.items()}


def _place(target: str, value: object) -> np.ndarray:
    try:
        place = np.array(value, float)
    except (ValueError, TypeError):
        place = np.zeros(0)
    if place.shape != (3,) or not np.linalg.norm(place) < _FARTHEST:
        raise InputError(f"{target} must be [x, y, z] in metres, within {_FARTHEST:g} m, and not {value}")
    return place
