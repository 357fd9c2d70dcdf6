"""Muon for the hidden convolutions and AdamW for the rest."""

from __future__ import annotations

from typing import Any

import torch

from hough_pose.networks.layers import Network


class Optimizer:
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

    def step(self, learning_rate: float) -> None:
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = learning_rate
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


def _as_matrix(kernel: torch.Tensor) -> torch.Tensor:
    """Kernels are stored channels-last."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
