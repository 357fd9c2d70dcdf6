"""Where in a grey picture upright faces may be."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from hough_pose.backends.runner import Runner
from hough_pose.estimation.mean_shift import modes
from hough_pose.geometry import pyramid
from hough_pose.geometry.resample import halved

_LEAST_LOGIT = -2.5
_BANDWIDTH, _SEPARATION = 0.15, 2.5  # in face heights, and in bandwidths
_TILE = 1024  # a picture is searched in parts, to bound the memory and the votes of one mean-shift
_TILE_MARGIN = 64


class Spot(NamedTuple):
    anchor: np.ndarray
    size: float
    up: np.ndarray
    share: float  # of the patches on a face of this size that voted for it


def find_spots(runner: Runner, grey: np.ndarray, least_share: float) -> list[Spot]:
    """Strongest first. A face may be found on two levels, or in two tiles."""
    spots, factor = [], 1
    while True:
        height, width = grey.shape
        for top in range(0, max(height - 2 * _TILE_MARGIN, 1), _TILE):
            for left in range(0, max(width - 2 * _TILE_MARGIN, 1), _TILE):
                tile = grey[top : top + _TILE + 2 * _TILE_MARGIN, left : left + _TILE + 2 * _TILE_MARGIN]
                spots += [
                    Spot((anchor + (left + 0.5, top + 0.5)) * factor - 0.5, size * factor, up, share)
                    for anchor, size, up, share in _on_one_level(runner, tile, least_share)
                ]
        if min(height, width) < 0.7 * pyramid.LARGEST_SIZE:
            return _distinct(spots)
        grey, factor = halved(grey, pyramid.HALVINGS), factor * 2**pyramid.HALVINGS


def _on_one_level(runner: Runner, grey: np.ndarray, least_share: float) -> list[Spot]:
    below, beside = (max(-side % pyramid.SIDE_MULTIPLE, 2 * pyramid.SIDE_MULTIPLE - side) for side in grey.shape)
    image = cv2.copyMakeBorder(pyramid.toned(grey), 0, below, 0, beside, cv2.BORDER_CONSTANT)
    votes = runner(image=image[None])["votes"][0]
    rows, columns = np.nonzero(votes[0] > _LEAST_LOGIT)
    if not len(rows):
        return []
    cast = votes[:, rows, columns].T.astype(float)
    sizes = np.exp(cast[:, 3]) * pyramid.USUAL_SIZE
    cast[:, 1:3] = (np.column_stack([columns, rows]) + 0.5) * pyramid.CELL - 0.5 + cast[:, 1:3] * sizes[:, None]
    voters = math.pi * (pyramid.ON_FACE * (sizes / pyramid.CELL + 1)) ** 2
    spots = []
    for shares in modes(
        cast[:, 1:3], 1 / (1 + np.exp(-cast[:, 0])) / voters, _BANDWIDTH * sizes, _SEPARATION, least_share
    ):
        share = float(shares.sum())
        mean = shares @ cast / share
        spots.append(Spot(mean[1:3], math.exp(mean[3]) * pyramid.USUAL_SIZE, mean[4:], share))
    return spots


def _distinct(spots: list[Spot]) -> list[Spot]:
    kept: list[Spot] = []
    for spot in sorted(spots, key=lambda spot: -spot.share):
        if all(
            math.dist(spot.anchor, one.anchor) > _BANDWIDTH * _SEPARATION * min(spot.size, one.size) for one in kept
        ):
            kept.append(spot)
    return kept
