"""Image files, and the camera.json that describes a folder of them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from hough_pose.errors import InputError, naming
from hough_pose.frame import Frame
from hough_pose.geometry.camera import Camera, check_image_size
from hough_pose.geometry.rotations import rigid

CAMERA_FILE = "camera.json"
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".pgm", ".ppm")
_DEPTH_SUFFIXES = (".png", ".tif", ".tiff", ".pgm")


@contextmanager
def opened(source: Path | IO[bytes]) -> Iterator[Image.Image]:
    """Only the header is read before the size is checked."""
    try:
        with Image.open(source) as image:
            check_image_size(*image.size)
            yield image
    except Image.UnidentifiedImageError as error:  # its message holds an address, which would differ each time
        raise InputError("not a readable image: its format is not known") from error
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"not a readable image: {error}") from error


def read_color(path: Path) -> np.ndarray:
    """As a viewer shows it: turned as its EXIF says, and on white where it is transparent."""
    with naming(path), opened(path) as stored:
        image = ImageOps.exif_transpose(stored) if stored.getexif().get(0x0112, 1) != 1 else stored
        assert image is not None
        if _is_deep(image):
            return Frame(color=np.asarray(image)).color  # type: ignore[return-value]
        if "A" in image.mode or "transparency" in image.info:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _is_deep(image: Image.Image) -> bool:
    return image.mode[0] in "IF"


def holds_depth(path: Path) -> bool:
    if path.suffix.lower() not in _DEPTH_SUFFIXES:
        return False
    with naming(path), opened(path) as image:
        return _is_deep(image)


def read_depth_image(path: Path) -> np.ndarray:
    with naming(path), opened(path) as image:
        if not _is_deep(image):
            raise InputError(f"this is an 8-bit {image.mode} picture; depth is 16-bit millimetres or float metres")
        return np.asarray(image)


def find_images(folder: Path) -> list[Path]:
    """In natural order, so that 2 comes before 10."""
    paths = (path for path in folder.iterdir() if path.suffix.lower() in PICTURE_SUFFIXES and path.name[0] != ".")
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.lower()))


def moment_of(path: Path) -> str:
    """What the names of one moment's depth and colour images share, such as 007 in 007_depth.png."""
    return re.sub(r"[-_. ]*(depth|colou?r|rgb)[-_. ]*", "", path.stem.lower())


class Cameras(NamedTuple):
    depth: Camera | None = None
    color: Camera | None = None
    color_from_depth: np.ndarray | None = None

    def frame(self, depth: np.ndarray | None, color: np.ndarray | None, stamp: float | None = None) -> Frame:
        return Frame(depth, self.depth, color, self.color, self.color_from_depth, stamp=stamp)


def read_cameras(path: Path, optional: bool = False) -> Cameras:
    """`depth` and `color` with Camera's fields, and `color_from_depth`; or one Camera's fields alone."""
    if not path.is_file():
        if optional:
            return Cameras()
        raise InputError(f"{path}: the calibration is missing; depth images need one, beside them or given by --camera")
    with naming(path):
        try:
            fields: dict[str, Any] = json.loads(path.read_bytes())
            if not fields.keys() & {"depth", "color"}:
                return Cameras(Camera(**fields)) if fields or not optional else Cameras()
            depth, color = (Camera(**fields[name]) if name in fields else None for name in ("depth", "color"))
            between = fields.get("color_from_depth")
            return Cameras(depth, color, between and rigid(np.array(between["rotation"]), between["translation"]))
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            raise InputError(f"not JSON with a usable fx, fy, cx, cy, width and height: {error}") from error
