"""The layout that `photos` writes: folders of decoded pictures and their labels, memory-mapped when read."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import assign_fields_by_name, rename_fields

from hough_pose_train.data.picture import FACE_LABEL, Picture, unlabelled_faces
from hough_pose_train.data.shards import MappedFolder, load_arrays, save_arrays

INDEX, TEACHER_LABELS = "pictures", "teacher"
_ROW = np.dtype(
    [("shape", "i4", 3), ("face_count", "i4"), ("source", "U24"), ("is_complete", "?"), ("has_relief", "?")]
)


def write_picture_shard(folder: Path, pictures: Sequence[Picture]) -> None:
    """Grey pictures are overviews, for the search network, RGB ones are close-ups, and RGBA ones are covers."""
    rows = [
        ((*one.image.shape, 1)[:3], len(one.faces), one.source, one.is_complete, one.relief is not None)
        for one in pictures
    ]
    planes = [plane.ravel() for one in pictures for plane in (one.image, one.relief) if plane is not None]
    faces = np.concatenate([one.faces for one in pictures])
    save_arrays(folder, {"pixels": np.concatenate(planes), "faces": faces, INDEX: np.array(rows, _ROW)})


class PictureShard(MappedFolder):
    def __init__(self, folder: Path, is_taught: bool = True) -> None:
        """`is_taught` takes a teacher's labels, where `label` has added them."""
        super().__init__(folder)
        labels = TEACHER_LABELS if is_taught and (folder / f"{TEACHER_LABELS}.npy").exists() else "faces"
        self._pixels, self.faces, self._rows = load_arrays(folder, ("pixels", labels, INDEX))
        shapes = self._rows["shape"].astype(np.int64)
        self._pixel_starts = np.r_[0, np.cumsum(shapes[:, :2].prod(1) * (shapes[:, 2] + 2 * self._rows["has_relief"]))]
        self.face_starts = np.r_[0, np.cumsum(self._rows["face_count"])]
        self.overviews, self.close_ups, self.covers = (np.flatnonzero(shapes[:, 2] == count) for count in (1, 3, 4))
        if self.faces.dtype != FACE_LABEL:  # 0.2.0 stored fewer labels, and one under another name
            stored, self.faces = rename_fields(self.faces, {"anchor": "face_centre"}), unlabelled_faces(len(self.faces))
            assign_fields_by_name(self.faces, stored, zero_unassigned=False)
        self.sources: np.ndarray = np.char.replace(self._rows["source"].astype("U32"), "decoy", "negative").astype(
            object
        )
        own = self.faces[["presence", "up"]][self.face_starts[self.close_ups]]
        self.sources[self.close_ups[(own["presence"] == 1) & np.isnan(own["up"][:, 0])]] += "_box"

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> Picture:
        (height, width, channels), _, source, is_complete, has_relief = self._rows[index].item()
        pixels, end = self._pixels[self._pixel_starts[index] : self._pixel_starts[index + 1]], height * width * channels
        return Picture(
            pixels[:end].reshape((height, width, channels) if channels > 1 else (height, width)),
            self.faces[self.face_starts[index] : self.face_starts[index + 1]],
            source,
            is_complete,
            pixels[end:].reshape(2, height, width) if has_relief else None,
        )
