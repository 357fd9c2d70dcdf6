"""What every back end offers."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod

import numpy as np

from hough_pose.backends.batching import Arrays, call_network


class Runner(ABC):
    seconds = 0.0
    """Spent in the network so far."""

    def __call__(self, **inputs: np.ndarray) -> Arrays:
        """Batches in and float32 batches out, under the network's names for them."""
        start = time.perf_counter()
        outputs = call_network(self._run, inputs)
        self.seconds += time.perf_counter() - start
        return outputs

    @abstractmethod
    def _run(self, inputs: Arrays) -> Arrays: ...
