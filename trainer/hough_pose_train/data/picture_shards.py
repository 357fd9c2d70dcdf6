"""The layout that `photos` writes: folders of decoded pictures and their labels, memory-mapped when read."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hough_pose_train.data.picture import Picture
from hough_pose_train.data.shards import MappedFolder, load_arrays, save_arrays

INDEX = "pictures"
_ROW = np.dtype(
    [("shape", "i4", 3), ("face_count", "i4"), ("source", "U16"), ("is_complete", "?"), ("has_relief", "?")]
)


def write_picture_shard(folder: Path, pictures: Sequence[Picture]) -> None:
    """Grey pictures are overviews, for the search network, and colour ones are close-ups."""
    rows = [
        ((*one.image.shape, 1)[:3], len(one.faces), one.source, one.is_complete, one.relief is not None)
        for one in pictures
    ]
    planes = [plane.ravel() for one in pictures for plane in (one.image, one.relief) if plane is not None]
    faces = np.concatenate([one.faces for one in pictures])
    save_arrays(folder, {"pixels": np.concatenate(planes), "faces": faces, INDEX: np.array(rows, _ROW)})


class PictureShard(MappedFolder):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._pixels, self._faces, self._rows = load_arrays(folder, ("pixels", "faces", INDEX))
        shapes = self._rows["shape"].astype(np.int64)
        self._pixel_starts = np.r_[0, np.cumsum(shapes[:, :2].prod(1) * (shapes[:, 2] + 2 * self._rows["has_relief"]))]
        self._face_starts = np.r_[0, np.cumsum(self._rows["face_count"])]
        self.sources: np.ndarray = self._rows["source"]
        self.overviews, self.close_ups = np.flatnonzero(shapes[:, 2] == 1), np.flatnonzero(shapes[:, 2] == 3)

    def __getitem__(self, index: int) -> Picture:
        (height, width, channels), _, source, is_complete, has_relief = self._rows[index].item()
        pixels, end = self._pixels[self._pixel_starts[index] : self._pixel_starts[index + 1]], height * width * channels
        return Picture(
            pixels[:end].reshape((height, width, 3) if channels == 3 else (height, width)),
            self._faces[self._face_starts[index] : self._face_starts[index + 1]],
            source,
            is_complete,
            pixels[end:].reshape(2, height, width) if has_relief else None,
        )
