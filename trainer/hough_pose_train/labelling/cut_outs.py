"""Real things to cover faces with: hands cut from their background, masks, and the masks' fabrics."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from hough_pose.sources.images import read_color
from hough_pose_train.data.photo_sets import pictures_among
from hough_pose_train.data.picture import Picture, unlabelled_faces

_SIDE = 100  # pixels; a refine network's whole crop is 96
_HAND_FOLDERS = ("hands", "sign-language-digits-dataset")
_HAND_SHARES = 0.08, 0.45  # of the picture; outside them, the background was taken for skin


def _square(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def _hand(path: Path) -> np.ndarray | None:
    """Skin is the largest region that is redder than the plain wall."""
    image = _square(read_color(path))
    redness = cv2.GaussianBlur(cv2.subtract(image[..., 0], image[..., 2]), (0, 0), 0.7)
    _, is_skin = cv2.threshold(redness, 0, 1, cv2.THRESH_OTSU)
    _, regions, statistics, _ = cv2.connectedComponentsWithStats(is_skin)
    is_hand = regions == 1 + np.append(statistics[1:, cv2.CC_STAT_AREA], 0).argmax()
    if not _HAND_SHARES[0] < is_hand.mean() < _HAND_SHARES[1]:
        return None
    return np.dstack([image, cv2.GaussianBlur(is_hand.astype(np.uint8) * 255, (0, 0), 0.5)])


def _trimmed(path: Path) -> np.ndarray:
    with Image.open(path) as file:
        image = file.convert("RGBA")
    return _square(np.asarray(image.crop(image.getbbox())))


def cut_outs(root: Path) -> Iterator[Picture]:
    """From folders of hands, and from MaskTheFace's `masks/templates` and `masks/textures`."""
    for path in pictures_among(sorted(root.rglob("*"))):
        folders = [name.lower() for name in path.relative_to(root.parent).parent.parts]
        if set(folders) & set(_HAND_FOLDERS) and (hand := _hand(path)) is not None:
            yield Picture(hand, unlabelled_faces(0), "hands")
        elif folders[-2:] == ["masks", "templates"] and not path.stem.endswith(("_left", "_right")):
            yield Picture(_trimmed(path), unlabelled_faces(0), "masks")
        elif folders[-3:-1] == ["masks", "textures"]:
            yield Picture(_trimmed(path), unlabelled_faces(0), "fabrics")
