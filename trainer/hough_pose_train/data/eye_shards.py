"""The layout that `eyes` writes: upright pictures of single eyes with their labels. Left eyes are mirrored."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import numpy as np
from numpy.random import Generator

from hough_pose.errors import InputError
from hough_pose.geometry.eye import LOWER_LID, UPPER_LID
from hough_pose_train.data.shards import MappedFolder, find_shards, load_arrays, save_arrays

INDEX = "eyes"
WIDTH, HEIGHT = 88, 64
PITCH = 0.00075  # metres a pixel
MIDDLE = np.array([WIDTH - 1, HEIGHT - 1]) / 2

EYE_LABEL = np.dtype(
    [
        ("points", "f4", (7, 2)),  # pixels, in the order of `geometry.eye.LANDMARKS`
        ("doubt", "f4"),  # metres between the iris found in the photo and in its mirror image
        ("facing", "f4", 2),  # x and y of the unit vector out of the face
        ("gaze", "f4", 2),  # and of the gaze teacher's answer for both eyes
        ("blink", "f4"),  # MediaPipe's score
        ("shade", "f4"),  # the brightness just below the eyes, as a share of the cheeks'
        ("grain", "f4"),  # metres for a pixel of the photo
        ("source", "U24"),
    ]
)
"""All of it is model-labelled."""


def write_eye_shard(folder: Path, images: np.ndarray, labels: np.ndarray) -> None:
    save_arrays(folder, {"images": images, INDEX: labels})


class EyeShard(MappedFolder):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.images, self.labels = load_arrays(folder, ("images", INDEX))


def lid_gap(points: np.ndarray) -> np.ndarray:
    """Metres between the lids, for pixels of a shard's pictures."""
    return (points[..., LOWER_LID, 1] - points[..., UPPER_LID, 1]).mean(-1) * PITCH


def _kinds(labels: np.ndarray) -> dict[str, np.ndarray]:
    """The limits were read off sheets of the training eyes. What lies between two kinds is left out."""
    gap, is_clear = lid_gap(labels["points"]), labels["shade"] > 0.6
    is_closed = (gap < 0.00275) | ((gap < 0.0035) & (labels["blink"] > 0.45))  # MediaPipe never quite shuts a lid
    is_open = is_clear & (gap > np.where(labels["blink"] < 0.3, 0.0038, 0.005)) & (labels["doubt"] < 0.0025)
    is_exact = is_open & (labels["doubt"] < 0.001) & (gap > 0.005)
    return {
        "open": is_open,
        "exact": is_exact,
        "frontal": is_exact & (np.linalg.norm(labels["facing"], axis=1) < 0.6),
        "closed": is_clear & is_closed,
        "sunglasses": labels["shade"] < 0.3,
    }


class Eyes:
    """Draws from all the shards under a folder."""

    def __init__(self, root: Path) -> None:
        self._shards = [EyeShard(folder) for folder in find_shards(root, INDEX)]
        self._members: dict[str, list[tuple[int, int]]] = {}
        for number, shard in enumerate(self._shards):
            for kind, is_member in _kinds(shard.labels).items():
                self._members.setdefault(kind, []).extend((number, row) for row in np.flatnonzero(is_member).tolist())
        self.summary = Counter(f"{source}_eyes" for shard in self._shards for source in shard.labels["source"])

    def __len__(self) -> int:
        return self.summary.total()

    def draw(self, rng: Generator, kind: str) -> tuple[np.ndarray, np.void]:
        if not (members := self._members.get(kind)):
            raise InputError(f"the data has no {kind} eyes; `hough-pose-train eyes` cuts them from photos")
        number, row = members[rng.integers(len(members))]
        return self._shards[number].images[row], self._shards[number].labels[row]
