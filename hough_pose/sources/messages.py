"""Reads sensor_msgs, whether rclpy or a bag reader made them.

This replaces cv_bridge, whose PyPI build reads 16UC1 as bytes and whose ROS build fails under NumPy 2.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from hough_pose.errors import InputError
from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera, check_image_size

DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_SAME_SHAPE = 0.01


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def depth_frame(image: Any, camera: Camera) -> Frame:
    """A calibration for another resolution of the same view is scaled to the image."""
    depth = _depth_of(image)
    if (camera.width, camera.height) != (image.width, image.height):
        camera = _scaled(camera, image.width, image.height)
    return Frame(depth, camera, stamp=seconds(image.header.stamp))


def _depth_of(image: Any) -> np.ndarray:
    if image.encoding not in DEPTH_ENCODINGS:
        raise InputError(
            f"depth in encoding '{image.encoding}' cannot be read; it must be {', '.join(DEPTH_ENCODINGS)}"
        )
    check_image_size(image.width, image.height)
    kind = np.dtype((">" if image.is_bigendian else "<") + DEPTH_ENCODINGS[image.encoding])
    if image.step < image.width * kind.itemsize or len(image.data) < image.step * image.height:
        size = f"{image.width}x{image.height} {image.encoding}"
        raise InputError(f"a {size} image does not fit its step of {image.step} and its {len(image.data)} bytes")
    view = np.ndarray((image.height, image.width), kind, image.data, strides=(image.step, kind.itemsize))
    return np.ascontiguousarray(view)


@lru_cache(maxsize=4)
def _scaled(camera: Camera, width: int, height: int) -> Camera:
    if abs(width * camera.height / (height * camera.width) - 1) > _SAME_SHAPE:
        raise InputError(f"the image is {width}x{height} but its CameraInfo is for {camera.width}x{camera.height}")
    return camera.resized(width, height)


def camera_of(info: Any) -> Camera:
    """The camera of the image as published, after the region of interest and binning."""
    fx, _, cx, _, fy, cy, *_ = info.k
    if not fx:
        raise InputError("the CameraInfo has no intrinsics (k is zero); calibrate the camera")
    camera, region = (
        Camera(fx, fy, cx, cy, info.width, info.height, tuple(info.d), info.distortion_model or "plumb_bob"),
        info.roi,
    )
    if region.width and region.height:
        camera = camera.cropped(region.x_offset, region.y_offset, region.width, region.height)
    if info.binning_x > 1 or info.binning_y > 1:
        camera = camera.resized(camera.width // max(info.binning_x, 1), camera.height // max(info.binning_y, 1))
    return camera
