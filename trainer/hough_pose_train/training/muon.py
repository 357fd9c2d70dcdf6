"""Muon (Jordan et al., 2024): momentum whose updates to a matrix are made nearly orthogonal.

torch's own always does that in bfloat16, which on a processor without it takes longer than the rest of a step.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from hough_pose_train.training.distributed import has_fast_bfloat16

_POLYNOMIAL, _ITERATIONS = (3.4445, -4.775, 2.0315), 5  # Jordan's, which pull every singular value towards 1
_ADAMW_SIZE = 0.2  # the RMS of AdamW's usual update, so that one learning rate suits both


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = _POLYNOMIAL
    matrix = (matrix / matrix.norm().clamp(min=1e-7)).to(
        torch.bfloat16 if has_fast_bfloat16(matrix.device) else torch.float32
    )
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


class MatrixMuon(torch.optim.Optimizer):
    def __init__(self, matrices: Sequence[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay, "momentum": 0.9})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in group["params"]:
                if matrix.grad is not None:
                    if not (state := self.state[matrix]):
                        state["momentum_buffer"] = torch.zeros_like(matrix)
                    momentum = state["momentum_buffer"].lerp_(matrix.grad, 1 - group["momentum"])
                    update = _orthogonalised(matrix.grad.lerp(momentum, group["momentum"]))
                    matrix.mul_(1 - group["lr"] * group["weight_decay"])
                    matrix.add_(update, alpha=-group["lr"] * _ADAMW_SIZE * math.sqrt(max(matrix.shape)))
