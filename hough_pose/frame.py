"""What the cameras saw at one moment."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hough_pose.errors import InputError
from hough_pose.geometry.camera import Camera


@dataclass(eq=False)
class Frame:
    """Integer depth is millimetres, float depth is metres, and colour is RGB.

    Without `color_from_depth` the two cameras share an optical frame, and without `color_camera` also a view.
    """

    depth: np.ndarray | None = None
    depth_camera: Camera | None = None
    color: np.ndarray | None = None
    color_camera: Camera | None = None
    color_from_depth: np.ndarray | None = None
    world_from_camera: np.ndarray | None = None
    stamp: float | None = None  # seconds

    def __post_init__(self) -> None:
        if self.depth is None and self.color is None:
            raise InputError("a frame needs a depth or a colour image")
        if self.stamp is not None and not np.isfinite(self.stamp):
            raise InputError(f"the stamp must be a number of seconds, not {self.stamp}")
        if self.depth is not None:
            if self.depth_camera is None:
                raise InputError("depth needs its calibration: give depth_camera")
            self.depth = _plain_depth(np.asarray(self.depth))
            _check_size("depth", self.depth, self.depth_camera)
        if self.color is not None and self.color_camera is not None:
            _check_size("colour", self.color, self.color_camera)
        self.color_from_depth = _rigid("color_from_depth", self.color_from_depth)
        self.world_from_camera = _rigid("world_from_camera", self.world_from_camera)

    def image_camera(self) -> Camera:
        """The camera that a head's `pixels` refer to: the colour camera if there is a colour image."""
        camera = self.depth_camera if self.color is None else self.color_camera or self.depth_camera
        if camera is None:
            raise InputError("the frame has no calibration")
        return camera if self.color is None or self.color_camera else camera.resized(*self.color.shape[1::-1])

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        if self.color is not None and self.color_from_depth is not None:
            points = points @ self.color_from_depth[:3, :3].T + self.color_from_depth[:3, 3]
        return self.image_camera().project(points)


def _plain_depth(depth: np.ndarray) -> np.ndarray:
    """uint16 or float32, without a copy if it already is."""
    if depth.ndim == 3 and depth.shape[2] == 1:
        depth = depth[..., 0]
    if depth.ndim != 2 or depth.dtype.kind not in "uif" or depth.itemsize < 2:
        raise InputError(f"depth must be one channel of millimetres or metres, not {depth.dtype} {depth.shape}")
    if depth.dtype.kind == "f":
        return depth.astype(np.float32, copy=False)
    return depth if depth.dtype == np.uint16 else np.where((depth > 0) & (depth >> 15 < 2), depth, 0).astype(np.uint16)


def _check_size(name: str, image: np.ndarray, camera: Camera) -> None:
    height, width = image.shape[:2]
    if (width, height) != (camera.width, camera.height):
        calibrated = f"{camera.width}x{camera.height}"
        raise InputError(f"the {name} image is {width}x{height} but its calibration is for {calibrated}")


def _rigid(name: str, matrix: np.ndarray | None) -> np.ndarray | None:
    if matrix is None:
        return None
    matrix = np.asarray(matrix, float)
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all() or abs(np.linalg.det(matrix[:3, :3]) - 1) > 0.01:
        raise InputError(f"{name} must be a 4x4 matrix of a rotation and a translation")
    return matrix
