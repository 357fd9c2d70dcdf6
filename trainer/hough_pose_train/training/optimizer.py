"""The optimisers, each with its schedule. `progress` runs from 0 to 1 over a stage's minutes."""

from __future__ import annotations

from typing import Any

import torch

from hough_pose.networks.layers import Network

_WARM_UP_STEPS, _DECAY_SHARE = 100, 0.6
_PAPER_DECAY, _PAPER_EPOCHS, _MOST_MOMENTUM = 0.998, 1500, 0.95


class Optimizer:
    _parts: list[torch.optim.Optimizer]

    def step(self, learning_rate: float, step: int, progress: float) -> None:
        raise NotImplementedError

    def _step_with(self, **settings: float) -> None:
        for part in self._parts:
            for group in part.param_groups:
                group.update(settings)
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


class Muon(Optimizer):
    """Muon for the hidden convolutions and AdamW for the rest, with a warm-up and a linear decay."""

    def __init__(self, network: Network, weight_decay: float) -> None:
        named = dict(network.named_parameters())
        self._kernels = [value for name, value in named.items() if value.ndim == 4 and not name.startswith("vote")]
        others = [value for value in named.values() if not any(value is kernel for kernel in self._kernels)]
        # torch's Muon takes only matrices, so it is given flat views that share the kernels' memory.
        self._matrices = [_as_matrix(kernel.detach()) for kernel in self._kernels]
        groups = [
            {"params": [value for value in others if value.ndim > 1], "weight_decay": weight_decay},
            {"params": [value for value in others if value.ndim <= 1], "weight_decay": 0.0},
        ]
        self._parts = [
            torch.optim.Muon(self._matrices, weight_decay=weight_decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True),
        ]

    def step(self, learning_rate: float, step: int, progress: float) -> None:
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        self._step_with(lr=learning_rate * min((step + 1) / _WARM_UP_STEPS, 1, (1 - progress) / _DECAY_SHARE))


class Nesterov(Optimizer):
    """The paper's: an exponential decay, and the momentum schedule of Sutskever et al."""

    def __init__(self, network: Network, weight_decay: float) -> None:
        self._parts = [torch.optim.SGD(network.parameters(), 0.01, 0.5, 0, weight_decay, nesterov=True, fused=True)]

    def step(self, learning_rate: float, step: int, progress: float) -> None:
        momentum = min(1 - 0.5 / (step // 250 + 1), _MOST_MOMENTUM if progress < 0.95 else 0.9)
        self._step_with(lr=learning_rate * _PAPER_DECAY ** int(progress * _PAPER_EPOCHS), momentum=momentum)


OPTIMIZERS: dict[str, type[Muon | Nesterov]] = {"muon": Muon, "nesterov": Nesterov}


def _as_matrix(kernel: torch.Tensor) -> torch.Tensor:
    """Kernels are stored channels-last."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
