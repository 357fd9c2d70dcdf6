"""Convolutions that answer a quarter-turned image with the quarter-turned answer (Cohen and Welling's p4).

Every filter is applied in four orientations, so an upside-down or portrait camera needs no training of its own.
Channels are ordered by orientation, then by filter. Strided kernels must be even, to stay centred on even images.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional


class TurnedConv(nn.Module):
    """With `vectors`, the input is an image: plain channels, then that many x parts, then as many y parts."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, vectors: int | None = None) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.kaiming_normal_(torch.empty(outputs // 4, inputs, kernel, kernel)))
        self.bias = nn.Parameter(torch.zeros(outputs // 4))
        self.stride, self.padding, self.vectors = stride, (kernel - stride) // 2, vectors

    def _turned(self, weight: Tensor) -> Tensor:
        if self.vectors is None:
            *others, last = weight.chunk(4, 1)
            channels = [last, *others]
        else:
            plain, x, y = weight.split([weight.shape[1] - 2 * self.vectors, self.vectors, self.vectors], 1)
            channels = [plain, y, -x]
        return torch.cat(channels, 1).flip(3).transpose(2, 3)

    def _all_turns(self) -> tuple[Tensor, Tensor]:
        weights: list[Tensor] = [self.weight]
        for _ in range(3):
            weights.append(self._turned(weights[-1]))
        return torch.cat(weights), torch.cat([self.bias] * 4)

    def forward(self, features: Tensor) -> Tensor:
        return functional.conv2d(features, *self._all_turns(), self.stride, self.padding)

    def as_plain_conv(self) -> nn.Conv2d:
        """For export: a graph can quantise and pack only weights that are constants."""
        conv = nn.Conv2d(self.weight.shape[1], 4 * len(self.weight), self.weight.shape[2], self.stride, self.padding)
        conv.weight, conv.bias = (nn.Parameter(values.detach()) for values in self._all_turns())
        return conv


def turned_block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, vectors: int | None = None) -> nn.Module:
    return nn.Sequential(TurnedConv(inputs, outputs, kernel, stride, vectors), nn.ReLU(inplace=True))


def read_out(features: Tensor, scalars: int) -> tuple[Tensor, Tensor, Tensor]:
    """The first filters as plain values, and the rest as the x and y parts of vectors."""
    right, up, left, down = features.chunk(4, 1)
    return (right + up + left + down)[:, :scalars], (right - left)[:, scalars:], (down - up)[:, scalars:]
