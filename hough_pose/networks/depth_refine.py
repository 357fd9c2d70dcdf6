"""Every patch of a crop votes on whether it shows a head, and for that head's pose and landmarks."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hough_pose.geometry import crop
from hough_pose.networks.layers import Residual, as_channels, conv_block, differences, doubled, readings
from hough_pose.networks.pose_votes import SECTOR_DIRECTIONS
from hough_pose.networks.refine import RefineNetwork

_REACH = 0.3  # metres before and behind the head's middle that count as its surroundings


class DepthRefine(RefineNetwork):
    """Takes `Crop.sample` and `Crop.distance`."""

    outputs = ("logit", "rotation", "position", "covariance", "shape", "landmark_confidence")
    geometry: ClassVar = {"crop_side": crop.SIDE, "crop_reach": crop.LAYOUT.reach, "crop_growth": crop.LAYOUT.growth}
    slopes: Tensor
    per_step: Tensor

    def __init__(self, widths: tuple[int, int, int, int] = (32, 48, 96, 128)) -> None:
        super().__init__()
        stem, fine, medium, coarse = widths
        self.trunk = nn.Sequential(
            conv_block(8, stem, 2),
            conv_block(stem, fine, 2),
            Residual(fine),
            conv_block(fine, medium, 2),
            Residual(medium),
        )
        self.context = nn.Sequential(
            conv_block(medium, coarse, 2), Residual(coarse), conv_block(coarse, medium, kernel=1)
        )
        self.patch = conv_block(medium, coarse, padding=0)  # the outer ring is context only
        self.add_voting(coarse, crop.OFFSETS[8:-8:8], len(SECTOR_DIRECTIONS))
        self.add_constants(
            slopes=np.stack(np.meshgrid(crop.OFFSETS, crop.OFFSETS)), per_step=0.25 / np.gradient(crop.OFFSETS)
        )

    def example_inputs(self) -> dict[str, Tensor]:
        return {"depth": torch.rand(2, crop.SAMPLES, crop.SAMPLES) * 0.1 + 1, "distance": torch.ones(2)}

    def _image(self, depth: Tensor, distance: Tensor) -> Tensor:
        depth, valid = readings(depth[:, None])
        distance = distance[:, None, None, None]
        relief = depth - distance
        is_near = (relief.abs() < _REACH) * valid
        near, z = functional.avg_pool2d(is_near, 2), functional.avg_pool2d(relief * is_near, 2)
        z, has_z = z / near.clamp(min=0.25), (near * 4).clamp(max=1)
        xy = self.slopes * ((z + distance) * has_z * (6 / (distance - crop.FACE_PLANE)))
        far, side = (valid - is_near)[..., ::2, ::2], (relief[..., ::2, ::2] > 0).to(depth.dtype)
        across, down = differences(z, has_z)
        gradients = (across * self.per_step).tanh(), (down * self.per_step[:, None]).tanh()
        return as_channels(xy, z * 10, near, far * side, far * (1 - side), *gradients)

    def forward(self, depth: Tensor, distance: Tensor) -> dict[str, Tensor]:
        features = self.trunk(self._image(depth, distance))
        patches = self.patch(features + doubled(self.context(features))).flatten(2).transpose(1, 2)
        with torch.autocast(depth.device.type, enabled=False):
            return self.count_votes(patches.float())
