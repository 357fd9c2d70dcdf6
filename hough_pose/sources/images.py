"""Single image files."""

from __future__ import annotations

import itertools
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

from hough_pose.errors import InputError, naming
from hough_pose.frame import Frame
from hough_pose.geometry.camera import check_image_size
from hough_pose.sources.calibration import CAMERA_FILE, read_cameras, size_as_read

__all__ = ["CAMERA_FILE", "read_cameras"]

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".webp", ".gif", ".tif", ".tiff", ".pgm", ".ppm")
"""A file of such a name is a picture even if it is too damaged to be recognised. Pillow judges all others."""

DEPTH_WORD, COLOR_WORDS, INFRARED_WORDS = "depth", "colou?r|rgb", "infrared|(?<![a-z])ir(?![a-z])"

_NOT_PICTURES = ("MPEG", "EPS", "WMF", "HDF5", "GRIB", "BUFR")  # Pillow knows them, but cannot decode them itself
_WITH_FRAMES = ("GIF", "PNG", "WEBP", "AVIF", "TIFF")  # in others, further images are layers, previews or gain maps
_EXIF_ORIENTATION = 0x0112


class UnknownFormatError(InputError):
    pass


class Picture(NamedTuple):
    """What a file's header tells."""

    path: Path
    is_deep: bool  # one channel of more than 8 bits, as depth has
    has_frames: bool = False
    is_animation: bool = False


class Page(NamedTuple):
    pixels: np.ndarray
    stored_size: tuple[int, int] | None  # if it was scaled down
    seconds: float | None  # for which an animation shows it


@contextmanager
def _opened_at_any_size(source: Path | IO[bytes]) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # at twice that size it is an error
            image = Image.open(source)
        with image:
            if image.format in _NOT_PICTURES:
                raise Image.UnidentifiedImageError
            yield image
    except Image.UnidentifiedImageError as error:  # its message holds an address, which would differ each time
        raise UnknownFormatError("not a readable image: its format is not known") from error
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"the image is outside the limit of {2 * (Image.MAX_IMAGE_PIXELS or 0):,} pixels") from error
    except (OSError, SyntaxError, ValueError, TypeError, IndexError) as error:  # as Pillow's many decoders raise
        raise InputError(f"not a readable image: {error}") from error


@contextmanager
def opened(source: Path | IO[bytes]) -> Iterator[Image.Image]:
    """Only the header is read before the size is checked."""
    with _opened_at_any_size(source) as image:
        check_image_size(*image.size)
        yield image


def identify(path: Path) -> Picture | None:
    """None for a file that is no picture. A damaged picture's fault is left for the reader to report."""
    try:
        with _opened_at_any_size(path) as image:
            has_frames = _has_frames(image)
            return Picture(path, _is_deep(image), has_frames, has_frames and image.format != "TIFF")
    except InputError as error:
        is_other = isinstance(error, UnknownFormatError) and path.suffix.lower() not in PICTURE_SUFFIXES
        return None if is_other else Picture(path, is_deep=is_named(path, DEPTH_WORD))


def _has_frames(image: Image.Image) -> bool:
    return image.format in _WITH_FRAMES and getattr(image, "is_animated", False)


def _is_deep(image: Image.Image) -> bool:
    return image.mode[0] in "IF"


def read_color(path: Path) -> np.ndarray:
    """As a viewer shows it: turned as its EXIF says, and on white where it is transparent."""
    with naming(path), opened(path) as image:
        return _color(image)


def read_depth_image(path: Path) -> np.ndarray:
    with naming(path), opened(path) as image:
        return _depth(image, path)


def read_pages(path: Path, as_depth: bool) -> Iterator[Page]:
    """Every frame of an animation or page of a TIFF. A colour image too large for a Frame is scaled down."""
    with naming(path), _opened_at_any_size(path) as image:
        has_frames = _has_frames(image)
        for number in itertools.count(1):
            pixels = _depth(image, path) if as_depth else _color(image)
            stored = pixels.shape[1], pixels.shape[0]
            if (size := size_as_read(*stored)) != stored:
                pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
            yield Page(pixels, None if size == stored else stored, image.info.get("duration", 0) / 1000 or None)
            if not has_frames:
                return
            try:
                image.seek(number)
            except EOFError:
                return


def _color(stored: Image.Image) -> np.ndarray:
    image = ImageOps.exif_transpose(stored) if stored.getexif().get(_EXIF_ORIENTATION, 1) != 1 else stored
    assert image is not None
    if _is_deep(image):
        return Frame(color=np.asarray(image)).color  # type: ignore[return-value]
    if image.mode.endswith("A") or "transparency" in image.info:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image.load()  # NumPy would hide a decoder's error
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _depth(image: Image.Image, path: Path) -> np.ndarray:
    check_image_size(*image.size)
    if not _is_deep(image):
        raise InputError(f"this is an 8-bit {image.mode} picture; depth is 16-bit millimetres or float metres")
    if image.format != "PPM" or image.mode == "F":
        image.load()
        return np.asarray(image)
    # Pillow would stretch a PGM's values from its maxval to 65535.
    if (depth := cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)) is None:
        raise InputError("not a readable image: it is truncated or damaged")
    return depth


def moment_of(path: Path) -> str:
    """What the names of one moment's depth and colour images share, such as 007 in 007_depth.png."""
    return re.sub(
        rf"([-_. ]*({DEPTH_WORD}|{COLOR_WORDS}|{INFRARED_WORDS}|image|img))+[-_. ]*", "_", path.stem.lower()
    ).strip("_")


def is_named(path: Path, words: str) -> bool:
    """Whether the file's name holds one of the words, or its folder's name is one."""
    return bool(re.search(words, path.stem.lower()) or re.fullmatch(words, path.parent.name.lower()))
