"""What the training loop needs to know about a stage."""

from __future__ import annotations

from functools import cache
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

Data = TypeVar("Data", contravariant=True)
Example = dict[str, np.ndarray]


class Task(Protocol[Data]):
    def example(self, rng: Generator, data: Data) -> Example:
        """The network's inputs under their names, and targets. A target that is not known is NaN."""

    def losses(self, outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Weighted terms, which the loop adds up."""


@runtime_checkable
class Varying(Protocol):
    def vary(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Cheap changes on the batch's device, for a task whose examples are trained on more than once."""


@cache
def constant(values: tuple[Any, ...], device: torch.device) -> Tensor:
    """Copied once, since each copy makes the trainer wait for its GPU."""
    return torch.tensor(values, device=device)


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    weights = weights.expand_as(values)
    return (values * weights).sum() / weights.sum().clamp(min=1)


def binary_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """The mean cross-entropy of the targets that are not NaN."""
    losses = functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
    return weighted_mean(losses, targets.isfinite())


def length(vectors: Tensor) -> Tensor:
    """A norm whose gradient is finite at zero."""
    return (vectors.square().sum(-1) + 1e-8).sqrt()
