"""Where in a grey picture faces may be."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from hough_pose.backends.runner import Runner
from hough_pose.detection.mean_shift import modes
from hough_pose.geometry import pyramid
from hough_pose.geometry.resample import halved
from hough_pose.models.tuning import ColorTuning

_TILE = 1024  # a picture is searched in parts, to bound the memory and the votes of one mean-shift
_TILE_MARGIN = 64


class Spot(NamedTuple):
    face_centre: np.ndarray
    size: float
    up: np.ndarray
    share: float  # of the patches on a face of this size that voted for it


def find_spots(runner: Runner, grey: np.ndarray, tuning: ColorTuning) -> list[Spot]:
    """Strongest first. A face may be found on two levels, or in two tiles."""
    spots, factor = [], 1
    while True:
        height, width = grey.shape
        for top in range(0, max(height - 2 * _TILE_MARGIN, 1), _TILE):
            for left in range(0, max(width - 2 * _TILE_MARGIN, 1), _TILE):
                tile = grey[top : top + _TILE + 2 * _TILE_MARGIN, left : left + _TILE + 2 * _TILE_MARGIN]
                spots += [
                    Spot((face_centre + (left + 0.5, top + 0.5)) * factor - 0.5, size * factor, up, share)
                    for face_centre, size, up, share in _on_one_level(runner, tile, tuning)
                ]
        if min(height, width) < 0.7 * tuning.largest_size:
            return _distinct(spots, tuning)
        grey, factor = halved(grey, int(tuning.halvings)), factor * 2 ** int(tuning.halvings)


def _on_one_level(runner: Runner, grey: np.ndarray, tuning: ColorTuning) -> list[Spot]:
    below, beside = (max(-side % pyramid.SIDE_MULTIPLE, 2 * pyramid.SIDE_MULTIPLE - side) for side in grey.shape)
    image = cv2.copyMakeBorder(pyramid.toned(grey), 0, below, 0, beside, cv2.BORDER_CONSTANT)
    votes = runner(image=image[None])["votes"][0]
    rows, columns = np.nonzero(votes[0] > tuning.least_vote_logit)
    if not len(rows):
        return []
    cast = votes[:, rows, columns].T.astype(float)
    sizes = np.exp(cast[:, 3]) * tuning.usual_size
    cast[:, 1:3] = (np.column_stack([columns, rows]) + 0.5) * tuning.cell - 0.5 + cast[:, 1:3] * sizes[:, None]
    voters = math.pi * (tuning.on_face * (sizes / tuning.cell + 1)) ** 2
    spots = []
    for shares in modes(
        cast[:, 1:3],
        1 / (1 + np.exp(-cast[:, 0])) / voters,
        tuning.bandwidth * sizes,
        tuning.separation,
        tuning.least_share,
    ):
        share = float(shares.sum())
        mean = shares @ cast / share
        spots.append(Spot(mean[1:3], math.exp(mean[3]) * tuning.usual_size, mean[4:], share))
    return spots


def _distinct(spots: list[Spot], tuning: ColorTuning) -> list[Spot]:
    kept: list[Spot] = []
    for spot in sorted(spots, key=lambda spot: -spot.share):
        if all(
            math.dist(spot.face_centre, one.face_centre)
            > tuning.bandwidth * tuning.separation * min(spot.size, one.size)
            for one in kept
        ):
            kept.append(spot)
    return kept
