"""The optimisers, each with its schedule. `progress` runs from 0 to 1 over a stage's minutes."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

import torch

from hough_pose.networks.layers import Network
from hough_pose_train.training.muon import MatrixMuon

_WARM_UP_STEPS, _DECAY_SHARE = 100, 0.6
_BACKBONE_RATE, _LAYER_DECAY = 0.1, 0.85
_PAPER_DECAY, _PAPER_EPOCHS, _MOST_MOMENTUM = 0.998, 1500, 0.95


class Optimizer:
    _parts: list[torch.optim.Optimizer]

    def step(self, learning_rate: float, step: int, progress: float) -> None:
        """A warm-up and a linear decay."""
        self._step_with(lr=learning_rate * min((step + 1) / _WARM_UP_STEPS, 1, (1 - progress) / _DECAY_SHARE))

    def _step_with(self, **settings: float) -> None:
        for part in self._parts:
            for group in part.param_groups:
                group.update(settings)
                group["lr"] *= group.get("rate_share", 1)
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


class Muon(Optimizer):
    """Muon for the hidden convolutions and AdamW for the rest."""

    def __init__(self, network: Network, weight_decay: float) -> None:
        named = dict(network.named_parameters())
        self._kernels = [value for name, value in named.items() if value.ndim == 4 and not name.startswith("vote")]
        others = [value for value in named.values() if not any(value is kernel for kernel in self._kernels)]
        # Muon takes only matrices, so it is given flat views that share the kernels' memory.
        self._matrices = [_as_matrix(kernel.detach()) for kernel in self._kernels]
        groups = [
            {"params": [value for value in others if value.ndim > 1], "weight_decay": weight_decay},
            {"params": [value for value in others if value.ndim <= 1], "weight_decay": 0.0},
        ]
        self._parts = [
            MatrixMuon(self._matrices, weight_decay),
            torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True),
        ]

    def step(self, learning_rate: float, step: int, progress: float) -> None:
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        super().step(learning_rate, step, progress)


class AdamW(Optimizer):
    """For a network with a pretrained `backbone`, whose layers learn the slower the earlier they come."""

    def __init__(self, network: Network, weight_decay: float) -> None:
        groups: dict[tuple[float, float], list[torch.Tensor]] = defaultdict(list)
        layers = {name: re.search(r"\.layer\.(\d+)\.", name) for name, _ in network.named_parameters()}
        last = max((int(found[1]) for found in layers.values() if found), default=0)
        for name, value in network.named_parameters():
            later = last - (int(found[1]) if (found := layers[name]) else 0)
            share = _BACKBONE_RATE * _LAYER_DECAY**later if name.startswith("backbone.") else 1.0
            groups[share, weight_decay * (value.ndim > 1)].append(value)
        settings = [
            {"params": some, "rate_share": share, "weight_decay": decay} for (share, decay), some in groups.items()
        ]
        self._parts = [torch.optim.AdamW(settings, betas=(0.9, 0.98), fused=True)]


class Nesterov(Optimizer):
    """The paper's: an exponential decay, and the momentum schedule of Sutskever et al."""

    def __init__(self, network: Network, weight_decay: float) -> None:
        self._parts = [torch.optim.SGD(network.parameters(), 0.01, 0.5, 0, weight_decay, nesterov=True, fused=True)]

    def step(self, learning_rate: float, step: int, progress: float) -> None:
        momentum = min(1 - 0.5 / (step // 250 + 1), _MOST_MOMENTUM if progress < 0.95 else 0.9)
        self._step_with(lr=learning_rate * _PAPER_DECAY ** int(progress * _PAPER_EPOCHS), momentum=momentum)


OPTIMIZERS: dict[str, type[Muon | AdamW | Nesterov]] = {"muon": Muon, "adamw": AdamW, "nesterov": Nesterov}


def _as_matrix(kernel: torch.Tensor) -> torch.Tensor:
    """Kernels are stored channels-last."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
