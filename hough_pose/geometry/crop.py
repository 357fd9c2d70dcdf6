"""A metric, upright crop around one head, as the depth refine network sees it.

A virtual camera looks straight at the head, so distance, focal length, lens and place in the image drop out. Its
pixels are 4 mm wide on the face and grow outwards, which takes in the shoulders at no extra cost.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from hough_pose.geometry.camera import Camera
from hough_pose.geometry.face import MIRRORED_LANDMARKS, MIRRORED_POINTS
from hough_pose.geometry.resample import sample_depth
from hough_pose.geometry.rotations import about_axis, looking_at

FACE_PLANE = 0.06  # metres before the skull's centre at which the pixels have their nominal size
_OTHER_SIDE = np.array([1, -1, 1], np.float32)

AnyCrop = TypeVar("AnyCrop", bound="Crop")


class DepthLayout(NamedTuple):
    side: int = 64
    reach: float = 0.128  # metres from the centre to the edge, if the pixels did not grow
    growth: float = 0.162  # and what their growing adds

    def offsets(self) -> np.ndarray:
        """Metres from the crop's centre, for each row or column."""
        steps = (np.arange(self.side) - (self.side - 1) / 2) / (self.side / 2)
        return (self.reach * steps + self.growth * steps**5).astype(np.float32)


LAYOUT = DepthLayout()
"""What new networks are trained with. A model's manifest has its own."""

SIDE, OFFSETS = LAYOUT.side, LAYOUT.offsets()
SAMPLES = 2 * SIDE  # the network averages four readings a pixel


@cache
def _plane(layout: DepthLayout) -> np.ndarray:
    across, down = np.meshgrid(layout.offsets(), layout.offsets())
    return np.stack([across, down, np.ones_like(down)]).reshape(3, -1)


def unmirror(faces: dict[str, np.ndarray], mirrored: Sequence[bool]) -> None:
    """Swaps left and right in the rows of mirrored crops, under a refine network's names. It is its own inverse."""
    if not any(mirrored):
        return
    rows = slice(None) if all(mirrored) else np.array(mirrored)
    faces["rotation"][rows] *= _OTHER_SIDE
    for name, order in (
        ("shape", MIRRORED_LANDMARKS),
        ("landmark_confidence", MIRRORED_LANDMARKS),
        ("points", MIRRORED_POINTS),
    ):
        if name in faces:
            faces[name][rows] = faces[name][rows][:, order]
    if "shape" in faces:
        faces["shape"][rows] *= _OTHER_SIDE
    if "pose_class" in faces:
        faces["pose_class"][rows] = faces["pose_class"][rows, ::-1]


@dataclass(frozen=True)
class Crop:
    axes: np.ndarray  # the virtual camera's, as columns in the real one's frame
    distance: float  # to the crop's origin, along its z axis
    is_mirrored: bool = False

    @classmethod
    def around(cls: type[AnyCrop], centre: np.ndarray, up: np.ndarray, mirrored: bool = False) -> AnyCrop:
        towards = looking_at(centre)
        x, y, _ = up @ towards
        axes = towards @ about_axis(2, math.atan2(x, -y))
        return cls(axes * (-1, 1, 1) if mirrored else axes, max(math.sqrt(centre @ centre), 2 * FACE_PLANE), mirrored)

    @property
    def origin(self) -> np.ndarray:
        return self.axes[:, 2] * self.distance

    def sample(self, depth: np.ndarray, camera: Camera, layout: DepthLayout = LAYOUT) -> np.ndarray:
        """Depth along the virtual camera's axis, with twice the layout's pixels a side."""
        side, size = layout.side, (2 * layout.side,) * 2
        rays = (self.axes * (1, 1, self.distance - FACE_PLANE)).astype(np.float32) @ _plane(layout)
        pixels = camera.project(rays.T).reshape(side, side, 2)
        gain = (self.distance - FACE_PLANE) / np.maximum(rays[2], 1e-6).reshape(side, side)
        return sample_depth(depth, cv2.resize(pixels, size), cv2.resize(gain, size))
