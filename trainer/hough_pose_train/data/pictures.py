"""Finds the colour data sets under a folder and draws pictures from them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.random import Generator

from hough_pose.errors import InputError
from hough_pose.geometry.pyramid import SMALLEST_SIZE
from hough_pose_train.data.eye_shards import Eyes
from hough_pose_train.data.own import find_own
from hough_pose_train.data.photo_sets import Photo, find_photos, is_tested_in
from hough_pose_train.data.picture import Picture, is_on_a_face, negative_at
from hough_pose_train.data.picture_shards import INDEX, PictureShard
from hough_pose_train.data.shards import find_shards

# How often each source is drawn. The sets differ tenfold in size, and the small ones have the best labels.
_OVERVIEW_SHARES = {"wider": 80.0, "rooms": 13.0, "objects": 4.0, "pointing04": 3.0}
_CLOSE_UP_SHARES = {
    "300w": 17.0,
    "lfw": 15.0,
    "300w_lp": 13.0,
    "wider": 14.0,
    "wider_box": 10.0,
    "fairface": 10.0,
    "fairface_box": 0.0,  # its box is a guess, so it waits for a teacher
    "pointing04": 2.5,
    "pointing04_box": 0.7,
    "mistake": 11.0,
    "wider_negative": 6.0,
    "rooms_negative": 2.0,
    "objects_negative": 3.0,
    "pointing04_negative": 0.3,
    "clutter": 2.5,
}
_OTHER_SHARE, _NEGATIVE_SHARE = 30.0, 0.2


class Part(Protocol):
    sources: np.ndarray
    overviews: np.ndarray
    close_ups: np.ndarray
    covers: np.ndarray

    def __getitem__(self, index: int) -> Picture: ...


class _Photos:
    """Decoded for each draw, which suits small sets. `photos` prepares large ones."""

    def __init__(self, photos: Sequence[Photo]) -> None:
        self._photos, self.sources = photos, np.array([photo.source for photo in photos])
        self.overviews = self.close_ups = np.arange(len(photos))
        self.covers = np.arange(0)

    def __getitem__(self, index: int) -> Picture:
        return self._photos[index].read()


class SourceSampler:
    """Draws a source by its share, and then one of its pictures."""

    def __init__(self, parts: Sequence[Part], kind: str, shares: dict[str, float]) -> None:
        self.members: dict[str, list[tuple[Part, int]]] = defaultdict(list)
        for part in parts:
            for index in getattr(part, kind).tolist():
                if shares.get(source := str(part.sources[index]), _OTHER_SHARE):
                    self.members[source].append((part, index))
        self._sources = list(self.members)
        self._ends = np.cumsum([shares.get(source, _OTHER_SHARE) for source in self.members])

    def draw(self, rng: Generator, source: str = "") -> Picture:
        if not self._sources:
            raise InputError("the data has no picture for this stage")
        group = self.members[source or self._sources[np.searchsorted(self._ends, rng.random() * self._ends[-1])]]
        part, index = group[rng.integers(len(group))]
        return part[index]


class Pictures:
    def __init__(self, root: Path, fold: int = 0) -> None:
        shards = [PictureShard(folder) for folder in find_shards(root, INDEX)]
        parts: list[Part] = [*shards]
        if parts and fold:
            raise InputError(f"{root}: shards hold every fold of LFW but 0; for fold {fold}, give the set itself")
        own = [photo for recording in find_own(root) for photo in recording.photos()]
        parts.append(_Photos([photo for photo in find_photos(root) if not is_tested_in(photo, fold)] + own))
        self._overviews = SourceSampler(parts, "overviews", _OVERVIEW_SHARES)
        self._close_ups = SourceSampler(parts, "close_ups", _CLOSE_UP_SHARES)
        self._covers = SourceSampler(parts, "covers", {})
        self.eyes = Eyes(root)
        if not self._overviews.members and not self._close_ups.members and not len(self.eyes):
            raise InputError(
                f"{root}: no training photos here: from `photos`, with a labels.jsonl, or in the layout of a known set"
            )
        self.summary = {
            f"{source}_{kind}": len(members)
            for kind, sampler in (
                ("overviews", self._overviews),
                ("close_ups", self._close_ups),
                ("covers", self._covers),
            )
            for source, members in sampler.members.items()
        }
        self.summary |= self.eyes.summary
        if taught := sum(int(np.isfinite(shard.faces["seen"][:, 0]).sum()) for shard in shards):
            self.summary["teacher_labels"] = taught

    def overview(self, rng: Generator) -> Picture:
        return self._overviews.draw(rng)

    def texture(self, rng: Generator) -> Picture | None:
        """A photo of anything but a face, if the data has one."""
        return self._close_ups.draw(rng, "clutter") if "clutter" in self._close_ups.members else None

    @property
    def has_close_ups(self) -> bool:
        return bool(self._close_ups.members)

    def cover(self, rng: Generator, source: str) -> Picture | None:
        return self._covers.draw(rng, source) if source in self._covers.members else None

    def close_up(self, rng: Generator, source: str = "") -> Picture:
        """With one face or negative as its only label. It is from `source`, if the data has that."""
        picture = self._close_ups.draw(rng, source if source in self._close_ups.members else "")
        if not picture.is_complete:
            return picture
        faces = picture.faces[(picture.faces["presence"] == 1) & (picture.faces["size"] > SMALLEST_SIZE)]
        face_centre, size = rng.random(2) * picture.image.shape[1::-1], math.exp(rng.uniform(3, 5.5))
        is_negative = not len(faces) or (
            rng.random() < _NEGATIVE_SHARE and not is_on_a_face(face_centre, size, picture.faces)
        )
        return Picture(
            picture.image,
            negative_at(face_centre, size) if is_negative else faces[[rng.integers(len(faces))]],
            picture.source,
        )
