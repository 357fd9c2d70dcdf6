"""Reduces patches' votes for a pose to their strongest mode. It runs inside the network, on whatever device that is on.

Each patch votes once for each way that the head may face: front, left, back and right. A view that could be either of
two then keeps two modes, where a single vote would learn to point between them.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

SECTOR_DIRECTIONS = ((0.0, 0.0, -1.0), (1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (-1.0, 0.0, 0.0))
_BANDWIDTH = 0.5  # in 6D units, about 25 degrees
_MEAN_SHIFT_STEPS = 2


class PoseVotes(NamedTuple):
    sector_logits: Tensor  # batch, sector
    rotations: Tensor  # batch, sector, patch, 6: the face's forward and up axes
    positions: Tensor  # batch, sector, patch, 3
    log_scales: Tensor  # batch, sector, patch, 2: the expected error of each position and rotation


class Mode(NamedTuple):
    rotation: Tensor
    position: Tensor
    log_scales: Tensor  # batch, 2
    support: Tensor  # batch, 1: the share of the votes that lie in the mode


def six_d(rotation: Tensor) -> Tensor:
    return torch.cat([rotation[..., 0], rotation[..., 2]], -1)


def from_six_d(axes: Tensor) -> Tensor:
    forward, up = functional.normalize(axes[..., :3], dim=-1), axes[..., 3:]
    up = functional.normalize(up - forward * (forward * up).sum(-1, keepdim=True), dim=-1)
    return torch.stack([forward, torch.linalg.cross(up, forward), up], -1)


def _kernel(offsets: Tensor) -> Tensor:
    return torch.exp((offsets * offsets).sum(-1).detach() * (-0.5 / _BANDWIDTH**2))


def strongest_mode(votes: PoseVotes) -> Mode:
    belief = votes.sector_logits.detach().softmax(1)
    precision = (-2 * votes.log_scales.detach()).softmax(2)
    seeds = (precision[..., 1:] * votes.rotations).sum(2)
    if seeds.shape[1] > 1:
        density = (_kernel(seeds[:, :, None] - seeds[:, None]) * belief[:, None]).sum(2)
        seeds = seeds.gather(1, density.argmax(1)[:, None, None].expand(-1, 1, 6))
    mode = seeds

    rotations, prior = votes.rotations.flatten(1, 2), (precision * belief[..., None, None]).flatten(1, 2)
    for _ in range(_MEAN_SHIFT_STEPS):
        weights = prior * _kernel(rotations - mode)[..., None] + 1e-12
        support = weights.sum(1, keepdim=True)
        weights = weights / support
        mode = (weights[..., 1:] * rotations).sum(1, keepdim=True)
    position = (weights[..., :1] * votes.positions.flatten(1, 2)).sum(1)
    log_scales = (weights * votes.log_scales.flatten(1, 2)).sum(1)
    return Mode(from_six_d(mode[:, 0]), position, log_scales, support[..., 1])
