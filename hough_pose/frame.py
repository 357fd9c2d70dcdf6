"""What the cameras saw at one moment."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hough_pose.errors import InputError
from hough_pose.geometry.camera import Camera, check_image_size
from hough_pose.geometry.rotations import transformed

MILLIMETRE = 0.001
ASSUMED_VIEW_DEGREES = 62
"""Across the longer side of a colour image that has no calibration, as on most webcams."""

_SAME_SHAPE = 0.01  # of the aspect ratio, which rounding a scaled image's size changes by less
_WIDEST_VIEW = 8  # focal lengths across the image: 152 degrees for a pinhole, and more than a whole turn for a fisheye
_LONGEST_BASELINE = 2.0  # metres; RGB-D cameras have 15 to 60 mm, which as millimetres is far beyond it


@dataclass(eq=False)
class Frame:
    """Integer depth is in units of `depth_scale`, float depth is metres, and colour is RGB or grey.

    Once the frame is made, `depth` holds uint16 millimetres or float32 metres, whatever the scale.
    Without `color_from_depth` the two cameras share an optical frame, and without `color_camera` also a view.
    """

    depth: np.ndarray | None = None
    depth_camera: Camera | None = None
    color: np.ndarray | None = None
    color_camera: Camera | None = None
    color_from_depth: np.ndarray | None = None
    world_from_camera: np.ndarray | None = None
    stamp: float | None = None  # seconds
    depth_scale: float = MILLIMETRE  # metres for a unit of integer depth

    def __post_init__(self) -> None:
        if self.depth is None and self.color is None:
            raise InputError("a frame needs a depth or a colour image")
        if self.stamp is not None and not math.isfinite(self.stamp):
            raise InputError(f"the stamp must be a number of seconds, not {self.stamp}")
        check_depth_scale(self.depth_scale)
        if self.depth is not None:
            if self.depth_camera is None:
                raise InputError("depth needs its calibration: give depth_camera")
            self.depth = _plain_depth(np.asarray(self.depth), self.depth_scale)
            _check_calibration("depth", self.depth, self.depth_camera)
        if self.color is not None:
            self.color = _plain_color(np.asarray(self.color))
            _check_calibration("colour", self.color, self.image_camera())
        self.color_from_depth = checked_extrinsics(self.color_from_depth)
        self.world_from_camera = _rigid("world_from_camera", self.world_from_camera)

    @property
    def is_calibrated(self) -> bool:
        return self.depth_camera is not None or self.color_camera is not None

    @property
    def color_from_results(self) -> np.ndarray | None:
        """Results are in the depth camera's frame, or in the colour camera's if there is no depth image."""
        return None if self.depth is None or self.color is None else self.color_from_depth

    def image_camera(self) -> Camera:
        """The camera that a head's `pixels` refer to: the colour camera if there is a colour image."""
        if self.color is None:
            assert self.depth_camera is not None
            return self.depth_camera
        return self.color_camera or _stand_in(self.depth_camera, *self.color.shape[1::-1])

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        return self.image_camera().project(transformed(points, self.color_from_results))


@lru_cache(maxsize=4)
def _stand_in(depth_camera: Camera | None, width: int, height: int) -> Camera:
    if depth_camera is not None:
        is_same_shape = abs(width * depth_camera.height / (height * depth_camera.width) - 1) <= _SAME_SHAPE
        return depth_camera.resized(width, height) if is_same_shape else depth_camera  # whose size is then refused
    focal = max(width, height) / 2 / math.tan(math.radians(ASSUMED_VIEW_DEGREES / 2))
    return Camera(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)


def _plain_color(color: np.ndarray) -> np.ndarray:
    """Bytes of grey or RGB, without a copy if it already is."""
    if color.ndim not in (2, 3) or color.shape[2:] not in ((), (1,), (3,), (4,)) or color.dtype.kind not in "uif":
        raise InputError(f"colour must be rows of grey, RGB or RGBA pixels, not {color.dtype} {color.shape}")
    check_image_size(*color.shape[1::-1])
    if color.ndim == 3:
        color = color[..., 0] if color.shape[2] == 1 else color[..., :3]
    if color.dtype != np.uint8:
        # Infrared cameras fill any part of their 16 bits, and floats may end at 1 or at 255.
        color = np.nan_to_num(color.astype(np.float32), posinf=0, neginf=0)
        brightest = max(float(np.percentile(color[::4, ::4], 99.5)), 1e-6)
        color = (color * (255 / brightest)).clip(0, 255).astype(np.uint8)
    return np.ascontiguousarray(color)


def check_depth_scale(scale: float) -> None:
    if not 0 < scale < 1:  # whole metres cannot show a face, and 1000 or 5000 is the inverse that other tools take
        raise InputError(f"depth_scale is metres for a unit of depth, such as 0.001 for millimetres, not {scale}")


def _plain_depth(depth: np.ndarray, scale: float) -> np.ndarray:
    """uint16 millimetres or float32 metres, without a copy if it already is."""
    if depth.ndim == 3 and depth.shape[2] == 1:
        depth = depth[..., 0]
    if depth.ndim != 2 or depth.dtype.kind not in "uif" or depth.itemsize < 2:
        raise InputError(f"depth must be one channel of millimetres or metres, not {depth.dtype} {depth.shape}")
    if depth.dtype.kind == "f":
        return depth.astype(np.float32, copy=False)
    if not math.isclose(scale, MILLIMETRE, rel_tol=1e-6):  # drivers report the scale as a float32
        return np.multiply(np.maximum(depth, 0), scale, dtype=np.float32)
    return depth if depth.dtype == np.uint16 else np.where((depth > 0) & (depth >> 15 < 2), depth, 0).astype(np.uint16)


def _check_calibration(name: str, image: np.ndarray, camera: Camera) -> None:
    height, width = image.shape[:2]
    if (width, height) != (camera.width, camera.height):
        calibrated = f"{camera.width}x{camera.height}"
        raise InputError(f"the {name} image is {width}x{height} but its calibration is for {calibrated}")
    if max(width / camera.fx, height / camera.fy) > _WIDEST_VIEW:
        raise InputError(f"the {name} calibration gives a view wider than any lens; are fx and fy in pixels? {camera}")


def checked_extrinsics(color_from_depth: np.ndarray | None) -> np.ndarray | None:
    matrix = _rigid("color_from_depth", color_from_depth)
    if matrix is not None and (baseline := math.hypot(*matrix[:3, 3].tolist())) > _LONGEST_BASELINE:
        raise InputError(f"color_from_depth puts the cameras {baseline:.1f} m apart; is its translation in metres?")
    return matrix


def _rigid(name: str, matrix: np.ndarray | None) -> np.ndarray | None:
    if matrix is None:
        return None
    matrix = np.asarray(matrix, float)
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all() or abs(np.linalg.det(matrix[:3, :3]) - 1) > 0.01:
        raise InputError(f"{name} must be a 4x4 matrix of a rotation and a translation")
    return matrix
