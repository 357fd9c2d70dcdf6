"""What the training loop needs to know about a stage."""

from __future__ import annotations

from typing import Protocol, TypeVar

import numpy as np
from numpy.random import Generator
from torch import Tensor

Data = TypeVar("Data", contravariant=True)
Example = dict[str, np.ndarray]


class Task(Protocol[Data]):
    def example(self, rng: Generator, data: Data) -> Example:
        """The network's inputs under their names, and targets. A target that is not known is NaN."""

    def losses(self, outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Weighted terms, which the loop adds up."""


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    weights = weights.expand_as(values)
    return (values * weights).sum() / weights.sum().clamp(min=1)


def length(vectors: Tensor) -> Tensor:
    """A norm whose gradient is finite at zero."""
    return (vectors.square().sum(-1) + 1e-8).sqrt()
