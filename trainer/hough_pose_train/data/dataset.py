"""Finds the data sets under a folder and draws views from them."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from hough_pose.errors import InputError
from hough_pose.estimation.search import Candidate
from hough_pose.sources.biwi import find_sequences
from hough_pose_train.data.biwi import LabelledSequence
from hough_pose_train.data.shards import Shard, find_shards, is_held_out
from hough_pose_train.data.view import View, middles


class Part(Protocol):
    overviews: np.ndarray  # the indices that suit the search network
    close_ups: np.ndarray  # and the refine network

    def __getitem__(self, index: int) -> View: ...


class Dataset:
    def __init__(self, root: Path) -> None:
        shards = [Shard(folder) for folder in find_shards(root) if not is_held_out(folder)]
        sequences = [LabelledSequence(sequence) for sequence in find_sequences(root)]
        self._parts: list[Part] = [*shards, *sequences]
        if not any(len(part.overviews) for part in self._parts):
            raise InputError(f"{root}: no training rooms from `synthesize` and no labelled Biwi sequence here")
        self._overview_ends = np.cumsum([len(part.overviews) for part in self._parts])
        self._close_up_ends = np.cumsum([len(part.close_ups) for part in self._parts])
        self.summary: dict[str, Any] = {
            "synthetic_overviews": sum(len(shard.overviews) for shard in shards),
            "synthetic_close_ups": sum(len(shard.close_ups) for shard in shards),
            "biwi_frames": sum(len(sequence.overviews) for sequence in sequences),
        }

    def _draw(self, rng: Generator, ends: np.ndarray) -> tuple[Part, int]:
        """A part, and a position counted back from its end."""
        position = rng.integers(ends[-1])
        part = np.searchsorted(ends, position, "right")
        return self._parts[part], position - ends[part]

    def overview(self, rng: Generator) -> View:
        part, position = self._draw(rng, self._overview_ends)
        return part[part.overviews[position]]

    def close_up(self, rng: Generator) -> tuple[View, Candidate]:
        """A view, and a head or a decoy in it."""
        part, position = self._draw(rng, self._close_up_ends)
        view = part[part.close_ups[position]]
        return view, view.focus or Candidate(middles(view.heads)[0], view.heads["rotation"][0, :, 2])
