"""Every patch of a grey image says whether it is part of a face, and votes for the face's middle, size and up."""

from __future__ import annotations

from typing import ClassVar

import torch
from torch import Tensor, nn

from hough_pose.geometry.pyramid import CELL, HALVINGS, LARGEST_SIZE, ON_FACE, SIDE_MULTIPLE, USUAL_SIZE
from hough_pose.networks.layers import Network, Residual, conv_block, doubled


class ColorSearch(Network):
    """Takes a level of `pyramid`. Offsets are in units of the face's size, and sizes are in pixels."""

    outputs = ("votes",)
    geometry: ClassVar = {
        "cell": CELL,
        "usual_size": USUAL_SIZE,
        "largest_size": LARGEST_SIZE,
        "on_face": ON_FACE,
        "halvings": HALVINGS,
    }

    def __init__(
        self,
        widths: tuple[int, int, int, int] = (16, 32, 48, 64),
        stem_kernel: int = 6,
        depths: tuple[int, int] = (1, 2),
    ) -> None:
        """`depths` are the further convolutions at the fine and the medium scale, where they cost the most."""
        super().__init__()
        stem, fine, medium, coarse = widths
        self.fine = nn.Sequential(
            conv_block(1, stem, 4, stem_kernel, stem_kernel // 2 - 2),
            conv_block(stem, fine, 2),
            *(conv_block(fine, fine) for _ in range(depths[0])),
        )
        self.medium = nn.Sequential(
            conv_block(fine, medium, 2),
            *(Residual(medium) for _ in range(depths[1] // 2)),
            *(conv_block(medium, medium) for _ in range(depths[1] % 2)),
        )
        self.coarse = nn.Sequential(
            conv_block(medium, coarse, 2), Residual(coarse), conv_block(coarse, medium, kernel=1)
        )
        self.merge = nn.Sequential(conv_block(medium, medium), conv_block(medium, fine, kernel=1))
        self.patch = conv_block(fine, fine, kernel=1)
        self.vote = nn.Conv2d(fine, 6, 1)
        nn.init.normal_(self.vote.weight, std=0.01)
        self.vote.bias = nn.Parameter(torch.tensor([-4.0, 0, 0, 0, 0, -1]))  # most patches are background

    def example_inputs(self) -> dict[str, Tensor]:
        return {"image": torch.randint(256, (2, 64, 96), dtype=torch.uint8)}

    def free_axes(self) -> dict[str, dict[int, int]]:
        return {"image": {0: 1, 1: SIDE_MULTIPLE, 2: SIDE_MULTIPLE}}

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        fine = self.fine((image[:, None].float() - 128) * (1 / 64))
        medium = self.medium(fine)
        merged = self.merge(medium + doubled(self.coarse(medium)))
        votes = self.vote(self.patch(fine + doubled(merged))).float()
        logit, offset, log_size, up = votes.split([1, 2, 1, 2], 1)
        return {
            "votes": votes,
            "logit": logit[:, 0],
            "offset": offset,
            "size": log_size[:, 0].exp() * USUAL_SIZE,
            "up": up,
        }
