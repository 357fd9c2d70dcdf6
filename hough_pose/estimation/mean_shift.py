"""Finds the modes of weighted votes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

_STEPS, _FLAT_STEPS = 3, 10
_MOST_SEEDS = 256


def modes(
    votes: np.ndarray,
    weights: np.ndarray,
    bandwidth: float | np.ndarray,
    separation: float,
    least: float,
    is_flat: bool = False,
) -> Iterator[np.ndarray]:
    """Yields each vote's weight in every mode that gathers at least `least`, strongest first.

    The kernel is Gaussian or flat, and each vote may have a bandwidth of its own.
    A mode uses up the votes within `separation` bandwidths of it.
    """

    def squares(points: np.ndarray) -> np.ndarray:
        return ((points * points).sum(-1)[..., None] - 2 * points @ votes.T + lengths) * sharpness

    def kernel(points: np.ndarray) -> np.ndarray:
        return (squares(points) <= 1) + 1e-20 if is_flat else np.exp(np.maximum(squares(points) * -0.5, -50))

    lengths, weights, sharpness = (votes * votes).sum(1), weights.copy(), 1 / np.square(bandwidth)
    # One seed for each occupied cell of a grid keeps this linear in the votes, however many a near head casts.
    cell_size = np.exp2(np.log2(bandwidth).round())[..., None]
    cells = np.floor(votes / cell_size) @ 4096.0 ** np.arange(votes.shape[1])
    _, first, members = np.unique(cells, return_index=True, return_inverse=True)
    seeds = votes[first[np.argsort(-np.bincount(members, weights))[:_MOST_SEEDS]]]
    for _ in range(_FLAT_STEPS if is_flat else _STEPS):
        pull = kernel(seeds) * weights
        seeds = pull @ votes / pull.sum(1, keepdims=True)

    closeness = kernel(seeds)
    while len(seeds) and (density := closeness @ weights).max() >= least:
        best = density.argmax()
        yield closeness[best] * weights
        weights[squares(seeds[best]) < separation**2] = 0
        closeness[best] = 0
