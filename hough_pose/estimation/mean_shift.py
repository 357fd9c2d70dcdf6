"""Finds the modes of weighted votes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

_STEPS = 3
_MOST_SEEDS = 256


def modes(
    votes: np.ndarray, weights: np.ndarray, bandwidth: float, separation: float, least: float
) -> Iterator[np.ndarray]:
    """Yields each vote's weight in every mode that gathers at least `least`, strongest first.

    A mode uses up the votes within `separation` of it.
    """

    def kernel(points: np.ndarray) -> np.ndarray:
        squares = (points * points).sum(1)[:, None] - 2 * points @ votes.T + lengths
        return np.exp(np.maximum(squares * (-0.5 / bandwidth**2), -50))

    lengths, weights = (votes * votes).sum(1), weights.copy()
    # One seed for each occupied cell of a grid keeps this linear in the votes, however many a near head casts.
    cells = np.floor(votes / bandwidth) @ 4096.0 ** np.arange(votes.shape[1])
    _, first, members = np.unique(cells, return_index=True, return_inverse=True)
    seeds = votes[first[np.argsort(-np.bincount(members, weights))[:_MOST_SEEDS]]]
    for _ in range(_STEPS):
        pull = kernel(seeds) * weights
        seeds = pull @ votes / pull.sum(1, keepdims=True)

    closeness, at_separation = kernel(seeds), np.exp(-0.5 * (separation / bandwidth) ** 2)
    while len(seeds) and (density := closeness @ weights).max() >= least:
        best = closeness[density.argmax()]
        yield best * weights
        weights[best > at_separation] = 0
