"""Finds the modes of weighted votes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

_STEPS, _FLAT_STEPS = 3, 10
_MOST_SEEDS = 256
_CROWD = 32  # modes that can use up the seeds, so that the votes which are left need new ones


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
    if weights.sum() < least:
        return
    # The squared distances from points to all votes, in bandwidths, are one product with this.
    terms = np.ones((votes.shape[1] + 2, len(votes)))
    terms[:-2], terms[-2] = -2 * votes.T, (votes * votes).sum(1)
    terms /= np.square(bandwidth)

    def squares(points: np.ndarray) -> np.ndarray:
        powers = np.ones((len(points), len(terms)))
        powers[:, :-2], powers[:, -1] = points, (points * points).sum(1)
        return powers.dot(terms)

    def kernel(squared: np.ndarray) -> np.ndarray:
        if is_flat:
            return (squared <= 1) + 1e-20
        return np.exp(np.minimum(squared, 100, dtype=np.float32) * -0.5)

    # One seed for each occupied cell of a grid keeps this linear in the votes, however many a near head casts.
    cell_size = np.exp2(np.log2(bandwidth).round())[..., None]
    cells = np.floor(votes / cell_size).dot(4096.0 ** np.arange(votes.shape[1]))
    _, first, members = np.unique(cells, return_index=True, return_inverse=True)
    seeds = votes[first[np.argsort(-np.bincount(members, weights))[:_MOST_SEEDS]]]
    moments = np.concatenate([votes * weights[:, None], weights[:, None]], 1)
    for _ in range(_FLAT_STEPS if is_flat else _STEPS):
        pulls = kernel(squares(seeds)).dot(moments)
        seeds = pulls[:, :-1] / pulls[:, -1:]

    squared, weights = squares(seeds), weights.copy()
    closeness = kernel(squared).astype(float)
    found = 0
    while len(seeds) and (density := closeness.dot(weights))[best := density.argmax()] >= least:
        yield closeness[best] * weights
        weights[squared[best] < separation**2] = 0
        closeness[best], found = 0, found + 1
    if found >= _CROWD and len(first) > _MOST_SEEDS:
        yield from modes(votes, weights, bandwidth, separation, least, is_flat)
