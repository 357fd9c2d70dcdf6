"""The network of Riegler et al., BMVC 2014."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hough_pose.geometry.paper_patches import COLOR_PATCH, DEPTH_PATCH, STRIDE
from hough_pose.networks.layers import Network

_KERNEL = 9
_NEIGHBOURS, _ALPHA, _BETA, _OFFSET = 5, 1e-4, 0.75, 2.0  # Krizhevsky's local response normalisation
_BIAS = 0.1


class _Normalisation(torch.autograd.Function):
    """Autograd's own gradient makes twice as many passes over the features, and takes half of a training step."""

    @staticmethod
    @torch.amp.custom_fwd(device_type="cuda", cast_inputs=torch.float32)  # CUDA's autocast would mix the types
    def forward(ctx: Any, features: Tensor, neighbours: Tensor) -> Tensor:
        neighbours = neighbours.to(features.dtype)
        energy = functional.conv2d(features * features, neighbours, neighbours.new_full((len(neighbours),), _OFFSET))
        gain = energy.log().mul_(-_BETA).exp_()
        normalised = features * gain
        ctx.save_for_backward(features, neighbours, energy, gain, normalised)
        return normalised

    @staticmethod
    @torch.amp.custom_bwd(device_type="cuda")
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        features, neighbours, energy, gain, normalised = ctx.saved_tensors
        through_energy = functional.conv2d((gradient * normalised).div_(energy), neighbours * (-2 * _BETA))
        return through_energy.mul_(features).addcmul_(gradient, gain), None


class PaperNetwork(Network):
    """Takes a patch or a whole image, channels last. `votes` has the foreground logit, then the other outputs."""

    outputs = ("votes",)
    needs_statistics = True
    mean: Tensor
    deviation: Tensor
    neighbours: Tensor

    def __init__(self, patch: int, channels: int, outputs: int, kernels: int, units: int) -> None:
        super().__init__()
        self.patch = patch
        self.first, self.second = nn.Conv2d(channels, kernels, _KERNEL), nn.Conv2d(kernels, kernels, _KERNEL)
        # As a convolution, the fully connected layer answers for every patch of a larger image at once.
        self.connected = nn.Conv2d(kernels, units, ((patch - _KERNEL + 1) // 2 - _KERNEL + 1) // 2)
        self.vote = nn.Conv2d(units, 1 + outputs, 1)
        for layer in (self.first, self.second, self.connected):
            nn.init.kaiming_normal_(layer.weight, a=1)
            layer.bias = nn.Parameter(torch.full((layer.out_channels,), _BIAS))
        nn.init.normal_(self.vote.weight, std=0.003)
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("deviation", torch.ones(channels))
        gaps = np.abs(np.arange(kernels)[:, None] - np.arange(kernels))
        self.add_constants(neighbours=(gaps <= _NEIGHBOURS // 2)[..., None, None] * _ALPHA)

    def example_inputs(self) -> dict[str, Tensor]:
        return {"image": torch.rand(2, self.patch + 8, self.patch + 16, len(self.mean))}

    def free_axes(self) -> dict[str, dict[int, int]]:
        return {"image": {0: 1, 1: STRIDE, 2: STRIDE}}

    def measure_inputs(self, image: Tensor) -> None:
        self.mean.copy_(image.mean((0, 1, 2)))
        self.deviation.copy_(image.std((0, 1, 2)).clamp(min=1e-3))

    def normalise_responses(self, features: Tensor) -> Tensor:
        """A banded 1x1 convolution sums the neighbours several times faster than torch's own layer."""
        return _Normalisation.apply(features, self.neighbours)

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        features = self.first(((image - self.mean) / self.deviation).permute(0, 3, 1, 2)).relu()
        features = functional.max_pool2d(self.normalise_responses(features), 2)
        features = functional.max_pool2d(self.second(features).relu(), 2)
        if self.training:  # on single patches, a matrix product is far quicker than so large a kernel
            inputs, weight = (values.permute(0, 2, 3, 1).flatten(1) for values in (features, self.connected.weight))
            hidden = functional.linear(inputs, weight, self.connected.bias)[..., None, None]
        else:
            hidden = self.connected(features)
        return {"votes": self.vote(hidden.relu()).float()}


class PaperDepth(PaperNetwork):
    """Votes for the offset to the head centre, and for pitch, yaw and roll."""

    def __init__(self, kernels: int = 48, units: int = 2048) -> None:
        super().__init__(DEPTH_PATCH, 1, 6, kernels, units)


class PaperColor(PaperNetwork):
    """Votes for the offsets to ten points, and for the five pose classes."""

    def __init__(self, kernels: int = 48, units: int = 2048) -> None:
        super().__init__(COLOR_PATCH, 3, 25, kernels, units)
