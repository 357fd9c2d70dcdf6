"""Reads sensor_msgs, whether rclpy or a bag reader made them.

This replaces cv_bridge, whose PyPI build reads 16UC1 as bytes and whose ROS build fails under NumPy 2.
"""

from __future__ import annotations

import io
import re
import struct
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from hough_pose.errors import InputError
from hough_pose.geometry.camera import Camera, check_image_size
from hough_pose.sources.images import opened
from hough_pose.sources.rvl import decode_rvl

DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_BAYER = {"rggb": "BG", "bggr": "RG", "gbrg": "GR", "grbg": "GB"}  # OpenCV names the second row's pixels
COLOR_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    **{
        f"{name}{bits}": (f"u{bits // 8}", channels, conversion)
        for bits in (8, 16)
        for name, (channels, conversion) in {
            "rgb": (3, None),
            "bgr": (3, cv2.COLOR_BGR2RGB),
            "rgba": (4, cv2.COLOR_RGBA2RGB),
            "bgra": (4, cv2.COLOR_BGRA2RGB),
            "mono": (1, None),
            **{f"bayer_{ros}": (1, getattr(cv2, f"COLOR_Bayer{name}2RGB")) for ros, name in _BAYER.items()},
        }.items()
    },
    **dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, cv2.COLOR_YUV2RGB_YUY2)),
    "nv12": ("u1", 1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": ("u1", 1, cv2.COLOR_YUV2RGB_NV21),
    "nv24": ("u1", 1, None),
    "8UC1": ("u1", 1, None),
    "8UC3": ("u1", 3, cv2.COLOR_BGR2RGB),
}
"""The type of a value, the number of channels, and OpenCV's conversion to RGB."""

_DEPTH_HEADER = struct.Struct("<iff")  # of compressedDepth: the codec, and the two terms of inverse depth
_SAME_SHAPE = 0.01
# BT.601 with luma from 16 to 235, as OpenCV reads the other YUV encodings. It has no conversion for nv24.
_RGB_FROM_YUV = (
    np.array([[1.164, 0, 1.596], [1.164, -0.392, -0.813], [1.164, 2.017, 0]]) @ np.c_[np.eye(3), (-16, -128, -128)]
)


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def is_compressed(image: Any) -> bool:
    return hasattr(image, "format")


def depth_of(image: Any) -> np.ndarray:
    if is_compressed(image):
        return _decompressed_depth(image)
    if image.encoding not in DEPTH_ENCODINGS:
        raise InputError(
            f"depth in encoding '{image.encoding}' cannot be read; it must be {', '.join(DEPTH_ENCODINGS)}"
        )
    return _pixels(image, DEPTH_ENCODINGS[image.encoding], 1, image.height)


def color_of(image: Any) -> np.ndarray:
    """RGB or grey."""
    if is_compressed(image):
        pixels, original = _decoded(image.data), image.format.partition(";")[0]
        is_mosaic = pixels.ndim == 2 and original in COLOR_ENCODINGS and original.startswith("bayer")
        conversion = COLOR_ENCODINGS[original if is_mosaic else "bgr8" if pixels.ndim == 3 else "mono8"][2]
    elif image.encoding == "nv24":
        return _from_nv24(image)
    elif image.encoding in COLOR_ENCODINGS:
        kind, channels, conversion = COLOR_ENCODINGS[image.encoding]
        pixels = _pixels(image, kind, channels, image.height * 3 // 2 if "nv" in image.encoding else image.height)
    else:
        raise InputError(
            f"colour in encoding '{image.encoding}' cannot be read; it must be one of {', '.join(COLOR_ENCODINGS)}"
        )
    try:
        return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error as error:
        raise InputError(f"an image of {pixels.shape} does not suit its encoding: {error.err}") from error


def _from_nv24(image: Any) -> np.ndarray:
    """A plane of luma, and then rows of twice the step with both chroma values of every pixel."""
    luma = _pixels(image, "u1", 1, 3 * image.height)[: image.height]
    chroma = np.ndarray((*luma.shape, 2), "u1", image.data, image.step * image.height, (2 * image.step, 2, 1))
    return cv2.transform(cv2.merge([luma, chroma]), _RGB_FROM_YUV)


def _pixels(image: Any, value: str, channels: int, rows: int) -> np.ndarray:
    check_image_size(image.width, image.height)
    kind = np.dtype((">" if image.is_bigendian else "<") + value)
    if image.step < image.width * channels * kind.itemsize or len(image.data) < image.step * rows:
        size = f"{image.width}x{image.height} {image.encoding}"
        raise InputError(f"a {size} image does not fit its step of {image.step} and its {len(image.data)} bytes")
    strides = (image.step, channels * kind.itemsize, kind.itemsize)
    view = np.ndarray((rows, image.width, channels), kind, image.data, strides=strides)
    return np.ascontiguousarray(view[..., 0] if channels == 1 else view, value)


def _decoded(data: Any) -> np.ndarray:
    with opened(io.BytesIO(data)):  # refuses a huge image by its header
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise InputError("the compressed image is damaged")
    return pixels


def _decompressed_depth(image: Any) -> np.ndarray:
    start = _DEPTH_HEADER.size if "compressedDepth" in image.format else 0
    values = (decode_rvl if "rvl" in image.format else _decoded)(image.data[start:])
    if values.dtype != np.uint16 or values.ndim != 2:
        raise InputError(f"compressed depth must be a 16-bit PNG, and '{image.format}' is not")
    if not image.format.startswith("32FC1"):
        return values
    _, scale, offset = _DEPTH_HEADER.unpack_from(image.data)
    with np.errstate(all="ignore"):
        return np.where(values > 0, np.float32(scale) / (values - np.float32(offset)), np.float32(0))


@lru_cache(maxsize=4)
def fitted(camera: Camera, height: int, width: int) -> Camera:
    """A calibration for another resolution of the same view is scaled to the image."""
    if (camera.width, camera.height) == (width, height):
        return camera
    if abs(width * camera.height / (height * camera.width) - 1) > _SAME_SHAPE:
        raise InputError(f"the image is {width}x{height} but its CameraInfo is for {camera.width}x{camera.height}")
    return camera.resized(width, height)


def is_rectified(image_topic: str) -> bool:
    """By image_pipeline's names, such as image_rect_color, and by ZED's rect/image."""
    return not {"rect", "rectified"}.isdisjoint(re.split("[/_]", image_topic))


def camera_of(info: Any, is_rectified: bool = False) -> Camera:
    """The camera of the image as published, after the region of interest and binning."""
    region = (info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height)
    size, binning = (info.width, info.height), (max(info.binning_x, 1), max(info.binning_y, 1))
    if is_rectified:
        matrix = info.p.reshape(3, 4)[:, :3] if info.p[0] else info.k
        return _camera(tuple(matrix.ravel().tolist()), size, (), "", region, binning)
    return _camera(tuple(info.k.tolist()), size, tuple(info.d), info.distortion_model, region, binning)


@lru_cache(maxsize=4)  # drivers repeat it with every image, and a Camera caches its lens tables
def _camera(
    k: tuple[float, ...],
    size: tuple[int, int],
    distortion: tuple[float, ...],
    model: str,
    region: tuple[int, int, int, int],
    binning: tuple[int, int],
) -> Camera:
    fx, _, cx, _, fy, cy, *_ = k
    if not fx:
        raise InputError("the CameraInfo has no intrinsics (k is zero); calibrate the camera")
    camera = Camera(fx, fy, cx, cy, *size, distortion, model or "plumb_bob")
    if all(region[2:]):
        camera = camera.cropped(*region)
    return camera if binning == (1, 1) else camera.resized(camera.width // binning[0], camera.height // binning[1])


def info_topic(image_topic: str) -> str:
    """The camera_info beside an image topic."""
    raw = image_topic.removesuffix("/compressed").removesuffix("/compressedDepth")
    return "".join(raw.rpartition("/")[:2]) + "camera_info"
