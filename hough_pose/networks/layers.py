"""Building blocks that the networks share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_NEAREST_READING, _FARTHEST_READING = 0.1, 20.0


class Network(nn.Module):
    """Maps named inputs to named outputs, all with the batch first, so that any back end can run it."""

    outputs: ClassVar[tuple[str, ...]]
    geometry: ClassVar[Mapping[str, float]] = {}  # how its input is sampled, for the manifest's settings
    needs_statistics: ClassVar[bool] = False

    def example_inputs(self) -> dict[str, Tensor]:
        raise NotImplementedError

    def add_constants(self, **constants: np.ndarray) -> None:
        """They follow the network to its device, and are not saved with its weights."""
        for name, value in constants.items():
            self.register_buffer(name, torch.tensor(value, dtype=torch.float32), persistent=False)

    def measure_inputs(self, image: Tensor) -> None:
        """Sees a large batch before training starts, if it `needs_statistics`."""

    def free_axes(self) -> dict[str, dict[int, int]]:
        """For each input, the axes that vary in size, and the number that each size is a multiple of."""
        return {name: {0: 1} for name in self.example_inputs()}


def conv_block(
    inputs: int, outputs: int, stride: int = 1, kernel: int = 3, padding: int | None = None
) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2 if padding is None else padding, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        *layers, _ = (*conv_block(channels, channels), *conv_block(channels, channels))
        self.branch = nn.Sequential(*layers)  # the last ReLU comes after the sum
        nn.init.constant_(self.branch.get_parameter("4.weight"), 0.2)

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.branch(features))


def doubled(features: Tensor) -> Tensor:
    if torch.compiler.is_exporting():  # ONNX Runtime's Resize copies 8-bit maps a byte at a time
        rows = features.permute(0, 2, 3, 1)[:, :, None, :, None].expand(-1, -1, 2, -1, 2, -1)
        return rows.flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)
    with torch.autocast(features.device.type, enabled=False):
        return functional.interpolate(features, scale_factor=2.0)


def readings(depth: Tensor) -> tuple[Tensor, Tensor]:
    """Depth with 0 for every way in which drivers say "no reading", and a mask that is 1 elsewhere."""
    valid = (depth > _NEAREST_READING) & (depth < _FARTHEST_READING)
    return torch.where(valid, depth, 0.0), valid.to(depth.dtype)


def differences(depth: Tensor, valid: Tensor) -> tuple[Tensor, Tensor]:
    """Central differences across and down, 0 beside holes."""
    across = (depth[..., 2:] - depth[..., :-2]) * (valid[..., 2:] * valid[..., :-2])
    down = (depth[..., 2:, :] - depth[..., :-2, :]) * (valid[..., 2:, :] * valid[..., :-2, :])
    return functional.pad(across, (1, 1)), functional.pad(down, (0, 0, 1, 1))


def as_channels(*planes: Tensor) -> Tensor:
    features = torch.cat(planes, 1)
    return features if torch.compiler.is_exporting() else features.contiguous(memory_format=torch.channels_last)
