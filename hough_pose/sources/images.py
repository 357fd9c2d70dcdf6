"""Image files, and the camera.json that describes a folder of them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from hough_pose.errors import InputError, naming
from hough_pose.geometry.camera import Camera, check_image_size

CAMERA_FILE = "camera.json"
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".pgm", ".ppm")
_DEPTH_SUFFIXES = (".png", ".tif", ".tiff", ".pgm")


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    """Only the header is read before the size is checked."""
    with naming(path):
        try:
            with Image.open(path) as image:
                check_image_size(*image.size)
                yield image
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError(f"not a readable image: {error}") from error


def read_color(path: Path) -> np.ndarray:
    with _opened(path) as image:
        return np.asarray(image.convert("RGB"))


def _holds_depth(image: Image.Image) -> bool:
    return image.mode[0] in "IF"


def read_depth_image(path: Path) -> np.ndarray:
    with _opened(path) as image:
        if not _holds_depth(image):
            raise InputError(f"this is an 8-bit {image.mode} picture; depth is 16-bit millimetres or float metres")
        return np.asarray(image)


def find_depth_images(folder: Path) -> list[Path]:
    """In natural order, so that 2 comes before 10. Colour pictures beside them are left out."""
    paths = []
    for path in folder.iterdir():
        if path.suffix.lower() in _DEPTH_SUFFIXES and not path.name.startswith("."):
            with _opened(path) as image:
                paths += [path] if _holds_depth(image) else []
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.lower()))


def read_camera(path: Path) -> Camera:
    """`{"depth": {...}}` with Camera's fields, or those fields alone."""
    if not path.is_file():
        raise InputError(f"{path}: the calibration is missing; depth images need one, beside them or given by --camera")
    with naming(path):
        try:
            fields = json.loads(path.read_bytes())
            return Camera(**fields.get("depth", fields))
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"not JSON with a usable fx, fy, cx, cy, width and height: {error}") from error
