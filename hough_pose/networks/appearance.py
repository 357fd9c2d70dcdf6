"""Turns a small picture of a head into a unit vector that is alike for one person's views within a minute or so."""

from __future__ import annotations

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from hough_pose.networks.layers import Network, Residual, conv_block

SIDE = 48
PITCH = 0.0062  # metres a pixel, which takes in the hair and the collar


class AppearanceNetwork(Network):
    """In training, an image holds two views, one above the other."""

    outputs = ("appearance",)
    geometry: ClassVar = {"crop_side": SIDE, "crop_pitch": PITCH}

    def __init__(self, widths: tuple[int, int, int, int] = (16, 32, 64, 96), size: int = 64) -> None:
        super().__init__()
        stem, fine, medium, coarse = widths
        self.trunk = nn.Sequential(
            conv_block(3, stem, 2, 4, 1),
            conv_block(stem, fine, 2),
            conv_block(fine, medium, 2),
            Residual(medium),
            conv_block(medium, coarse, 2),
        )
        self.describe = nn.Sequential(nn.Linear(coarse * (SIDE // 16) ** 2, size), nn.BatchNorm1d(size))

    def example_inputs(self) -> dict[str, Tensor]:
        return {"image": torch.randint(256, (2, SIDE, SIDE, 3), dtype=torch.uint8)}

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        views = image.reshape(-1, SIDE, SIDE, 3).permute(0, 3, 1, 2)
        features = self.trunk((views.float() - 128) * (1 / 64))
        return {"appearance": functional.normalize(self.describe(features.flatten(1)).float(), dim=1)}
