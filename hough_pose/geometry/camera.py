"""Camera intrinsics with the distortion models of sensor_msgs/CameraInfo."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hough_pose.errors import InputError
from hough_pose.geometry.rotations import about_axis

MAX_IMAGE_SIDE = 8192
_OPENCV_COUNTS = (0, 4, 5, 8, 12, 14)
_COEFFICIENT_COUNTS = {"plumb_bob": _OPENCV_COUNTS, "rational_polynomial": _OPENCV_COUNTS, "equidistant": (4,)}


def check_image_size(width: int, height: int) -> None:
    """Refuse a size before anything is allocated for it."""
    if not (0 < width <= MAX_IMAGE_SIDE and 0 < height <= MAX_IMAGE_SIDE):
        raise InputError(f"an image of {width}x{height} is outside the limit of 1 to {MAX_IMAGE_SIDE} pixels a side")


@dataclass(frozen=True)
class Camera:
    """An optical frame (x right, y down, z forward) whose pixel centres are whole numbers.

    `distortion` is in OpenCV's order: k1, k2, p1, p2, k3 to k6, s1 to s4, tau x and y, or k1 to k4 for `equidistant`.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    distortion: tuple[float, ...] = ()
    distortion_model: str = "plumb_bob"

    def __post_init__(self) -> None:
        terms = () if self.distortion is None else tuple(float(term) for term in np.ravel(self.distortion))
        if not any(terms) and self.distortion_model != "equidistant":
            terms = ()
            object.__setattr__(self, "distortion_model", "plumb_bob")
        if self.distortion_model == "equidistant" and len(terms) == 8 and not any(terms[2:4]):
            terms = terms[:2] + terms[4:]  # Orbbec keeps the slots of p1 and p2
        most = 4 if self.distortion_model == "equidistant" else 8
        terms = terms if any(terms[most:]) else terms[:most]  # some drivers pad with zeros
        object.__setattr__(self, "distortion", terms)
        # Plain numbers keep float32 arithmetic in float32, and are what ROS messages need.
        for name, kind in {"fx": float, "fy": float, "cx": float, "cy": float, "width": int, "height": int}.items():
            object.__setattr__(self, name, kind(getattr(self, name)))
        if not all(map(math.isfinite, (self.fx, self.fy, self.cx, self.cy, *terms))) or min(self.fx, self.fy) <= 0:
            raise InputError(f"the calibration needs finite values and positive focal lengths, not {self}")
        check_image_size(self.width, self.height)
        if len(terms) not in _COEFFICIENT_COUNTS.get(self.distortion_model, ()):
            raise InputError(
                f"distortion model '{self.distortion_model}' with {len(terms)} coefficients is not supported; "
                f"models and their counts: {_COEFFICIENT_COUNTS}"
            )

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def resized(self, width: int, height: int) -> Camera:
        """The same view at another resolution."""
        across, down = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return replace(self, fx=self.fx * across, fy=self.fy * down, cx=cx, cy=cy, width=width, height=height)

    def cropped(self, left: int, top: int, width: int, height: int) -> Camera:
        return replace(self, cx=self.cx - left, cy=self.cy - top, width=width, height=height)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) of points (..., 3). What the camera cannot see lands far outside the image."""
        depth = np.maximum(points[..., 2], 1e-6)
        x, y = points[..., 0] / depth, points[..., 1] / depth
        if self.distortion:
            x, y = self._distort(x, y)
        pixels = np.empty((*x.shape, 2), x.dtype)
        pixels[..., 0] = x * self.fx + self.cx
        pixels[..., 1] = y * self.fy + self.cy
        return pixels

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Points (..., 3) at unit depth that project to pixels (..., 2)."""
        flat = np.asarray(pixels, float).reshape(-1, 2)
        plane = (flat - (self.cx, self.cy)) / (self.fx, self.fy)
        if self.distortion:
            plane = self._undistort(plane)
        return np.column_stack([plane, np.ones(len(plane))]).reshape(*np.shape(pixels)[:-1], 3)

    def all_rays(self, step: int = 1) -> np.ndarray:
        """The float32 rays of every `step`th pixel, as rows and columns."""
        pixels = np.meshgrid(np.arange(0, self.width, step), np.arange(0, self.height, step))
        return self.rays(np.dstack(pixels)).astype(np.float32)

    def contains(self, pixels: np.ndarray) -> np.ndarray:
        x, y = pixels[..., 0], pixels[..., 1]
        return (x > -0.5) & (x < self.width - 0.5) & (y > -0.5) & (y < self.height - 0.5)

    def _distort(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # cv2.projectPoints also builds Jacobians, which makes it too slow for every crop of every frame.
        square = x * x + y * y
        beyond = square > self._widest_radius**2
        square = np.minimum(square, self._widest_radius**2)
        gain = self._radial_gain(square)
        bent_x, bent_y = x * gain, y * gain
        if self.distortion_model != "equidistant":
            p1, p2 = self.distortion[2:4]
            shear = 2 * (p2 * x + p1 * y)
            bent_x, bent_y = bent_x + shear * x + p2 * square, bent_y + shear * y + p1 * square
        if len(self.distortion) > 8:
            bent_x, bent_y = self._prism_and_tilt(bent_x, bent_y, square)
        return np.where(beyond, x * 100, bent_x), np.where(beyond, y * 100, bent_y)

    def _prism_and_tilt(self, x: np.ndarray, y: np.ndarray, square: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        s1, s2, s3, s4, tau_x, tau_y = (*self.distortion[8:], 0.0, 0.0)[:6]
        x, y = x + square * (s1 + s2 * square), y + square * (s3 + s4 * square)
        tilt = about_axis(1, -tau_y) @ about_axis(0, -tau_x)
        a, b, c = tilt[:, 2]
        across, down, ahead = (u * x + v * y + w for u, v, w in ([[c, 0, -a], [0, c, -b], [0, 0, 1]] @ tilt).tolist())
        return across / ahead, down / ahead

    def _radial_gain(self, square: np.ndarray) -> np.ndarray:
        if self.distortion_model == "equidistant":
            radius = np.sqrt(square + 1e-12)
            angle = np.arctan(radius)
            k1, k2, k3, k4 = self.distortion
            s = angle * angle
            return angle * (1 + s * (k1 + s * (k2 + s * (k3 + s * k4)))) / radius
        k1, k2, _, _, k3, k4, k5, k6 = (*self.distortion, 0.0, 0.0, 0.0, 0.0)[:8]
        return (1 + square * (k1 + square * (k2 + square * k3))) / (1 + square * (k4 + square * (k5 + square * k6)))

    @cached_property
    def _radial_table(self) -> tuple[np.ndarray, np.ndarray]:
        """Distorted and true radii, up to where the polynomial folds back into the image."""
        true = np.tan(np.linspace(0, math.radians(80), 2000))
        bent = true * self._radial_gain(true * true)
        folds = np.flatnonzero(np.diff(bent) <= 0)
        end = folds[0] + 1 if len(folds) else len(true)
        return bent[:end], true[:end]

    @cached_property
    def _widest_radius(self) -> float:
        return float(self._radial_table[1][-1])

    def _undistort(self, bent: np.ndarray) -> np.ndarray:
        # OpenCV's iteration diverges in the corners of wide lenses, so the radial part comes from a table.
        target = bent
        for _ in range(4):
            radius = np.maximum(np.linalg.norm(target, axis=1, keepdims=True), 1e-12)
            true_radius = np.interp(radius, *self._radial_table) * (1 - 1e-9)
            plane = target * (true_radius / radius)
            target = target + bent - np.column_stack(self._distort(plane[:, 0], plane[:, 1]))
        return plane
