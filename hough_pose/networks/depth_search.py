"""Every patch of the frame says whether it is part of a head, and votes for the head's middle and its up."""

from __future__ import annotations

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from hough_pose.geometry.search_grid import CELL, FOCAL, SIDE_MULTIPLE
from hough_pose.networks.layers import Network, as_channels, differences, doubled, readings
from hough_pose.networks.quarter_turns import TurnedConv, read_out, turned_block


class DepthSearch(Network):
    """Takes `SearchGrid.ranges`. Offsets and ups are in each cell's axes, and offsets start at its `surface` range."""

    outputs = ("logit", "surface", "offset", "up")
    geometry: ClassVar = {"grid_focal": FOCAL}

    def __init__(self, widths: tuple[int, int, int] = (32, 64, 128)) -> None:
        super().__init__()
        fine, medium, coarse = widths
        self.fine = nn.Sequential(turned_block(8, fine, CELL, CELL, vectors=2), turned_block(fine, fine))
        self.medium = nn.Sequential(turned_block(fine, medium, 2, 2), turned_block(medium, medium))
        self.coarse = nn.Sequential(
            turned_block(medium, coarse, 2, 2),
            turned_block(coarse, coarse),
            turned_block(coarse, coarse),
            TurnedConv(coarse, medium, 1),
        )
        self.merge = nn.Sequential(turned_block(medium, medium), TurnedConv(medium, fine, 1))
        self.patch = turned_block(fine, 2 * fine, 1)
        self.vote = TurnedConv(2 * fine, 16, 1)
        nn.init.normal_(self.vote.weight, std=0.002)

    def example_inputs(self) -> dict[str, Tensor]:
        return {"ranges": torch.rand(2, 64, 96) + 1}

    def free_axes(self) -> dict[str, dict[int, int]]:
        return {"ranges": {0: 1, 1: SIDE_MULTIPLE, 2: SIDE_MULTIPLE}}

    def forward(self, ranges: Tensor) -> dict[str, Tensor]:
        ranges, valid = readings(ranges[:, None])
        floored = ranges.clamp(min=0.2)
        nearness = valid / floored
        surface_nearness = functional.max_pool2d(nearness[..., 1:, 1:], 2, CELL)  # of each cell's central four pixels
        surface = (surface_nearness > 0) / surface_nearness.clamp(min=0.01)
        relief = ((ranges - functional.interpolate(surface, scale_factor=float(CELL))) * 6).clamp(-1, 1) * valid
        to_slope = nearness * (FOCAL / 4)
        gradients = [(step * gain).clamp(-1, 1) for step in differences(ranges, valid) for gain in (to_slope, 2.5)]
        image = as_channels(valid - 1, (floored.log() - 0.6) * valid, nearness - 0.5, relief, *gradients)

        fine = self.fine(image)
        medium = self.medium(fine)
        merged = self.merge(medium + doubled(self.coarse(medium)))
        plain, x, y = read_out(self.vote(self.patch(fine + doubled(merged))).float(), scalars=2)
        return {
            "logit": plain[:, 0] - 4,  # most patches are background
            "surface": surface[:, 0],
            "offset": torch.stack([x[:, 0], y[:, 0], plain[:, 1] + 0.6], 3) * 0.1,
            "up": torch.stack([x[:, 1], y[:, 1]], 3),
        }
