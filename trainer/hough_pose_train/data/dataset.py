"""Finds the data sets under a folder and draws views from them."""

from __future__ import annotations

import logging
from collections.abc import Collection
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from hough_pose.detection.proposal import Proposal
from hough_pose.errors import InputError
from hough_pose.sources.biwi import find_sequences
from hough_pose_train.data.biwi import LabelledSequence
from hough_pose_train.data.own import find_own
from hough_pose_train.data.shards import Shard, find_shards, is_held_out
from hough_pose_train.data.view import SAME_HEAD, View, middles

_NEGATIVE_SHARE = 0.2
_UP = np.array([0.0, -1, 0])


class Part(Protocol):
    overviews: np.ndarray  # the indices that suit the search network
    close_ups: np.ndarray  # and the refine network

    def __getitem__(self, index: int) -> View: ...


class Dataset:
    def __init__(self, root: Path, without: Collection[str] = ()) -> None:
        shards = [Shard(folder) for folder in find_shards(root) if not is_held_out(folder)]
        sequences = [LabelledSequence(one) for one in find_sequences(root) if one.folder.name not in without]
        own = find_own(root)
        for recording in own:
            if recording.unplaced_frames:
                logging.getLogger("hough_pose").warning(
                    "%s: %d depth frames are left out, since a head in each has no position",
                    recording.folder,
                    recording.unplaced_frames,
                )
        self._parts: list[Part] = [*shards, *sequences, *own]
        if not any(len(part.overviews) for part in self._parts):
            raise InputError(
                f"{root}: no training rooms from `synthesize`, labelled Biwi sequence or labels.jsonl here"
            )
        self._overview_ends = np.cumsum([len(part.overviews) for part in self._parts])
        self._close_up_ends = np.cumsum([len(part.close_ups) for part in self._parts])
        self.summary: dict[str, Any] = {
            "synthetic_overviews": sum(len(shard.overviews) for shard in shards),
            "synthetic_close_ups": sum(len(shard.close_ups) for shard in shards),
            "biwi_frames": sum(len(sequence.overviews) for sequence in sequences),
            "own_frames": sum(len(recording.overviews) for recording in own),
        }
        if with_landmarks := sum(recording.heads_with_landmarks for recording in own):
            self.summary["own_landmarks"] = with_landmarks

    def _draw(self, rng: Generator, ends: np.ndarray) -> tuple[Part, int]:
        """A part, and a position counted back from its end."""
        position = rng.integers(ends[-1])
        part = np.searchsorted(ends, position, "right")
        return self._parts[part], position - ends[part]

    def overview(self, rng: Generator) -> View:
        part, position = self._draw(rng, self._overview_ends)
        return part[part.overviews[position]]

    def close_up(self, rng: Generator) -> tuple[View, Proposal]:
        """A view, and a head or a negative in it."""
        part, position = self._draw(rng, self._close_up_ends)
        view = part[part.close_ups[position]]
        return view, view.focus or _focus_in(rng, view)


def _focus_in(rng: Generator, view: View) -> Proposal:
    """A head, or some other surface: a network that saw only heads would take everything for one."""
    places = middles(view.heads)
    if not len(places) or rng.random() < _NEGATIVE_SHARE:
        pixels = rng.integers((view.camera.width, view.camera.height), size=(50, 2))
        points = view.camera.rays(pixels) * (view.depth[pixels[:, 1], pixels[:, 0], None] / 1000 + 0.07)
        is_clear = np.linalg.norm(points[:, None] - places, axis=2).min(1, initial=np.inf) > 2 * SAME_HEAD
        for point in points[is_clear & (points[:, 2] > 0.3) & (points[:, 2] < 6)]:
            return Proposal(point, _UP)
    if not len(places):
        return Proposal(np.array([0.0, 0, 1]), _UP)
    index = rng.integers(len(places))
    up = view.heads["rotation"][index, :, 2]
    return Proposal(places[index], up if np.isfinite(up).all() else _UP)
