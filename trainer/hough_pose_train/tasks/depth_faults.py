"""What drivers, borders and other people's preprocessing do to depth, applied as examples are drawn."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from hough_pose_train.data.view import View


def cut_around(rng: Generator, view: View, point: np.ndarray, side_chance: float, box_chance: float) -> View:
    """Hides one side of what lies around a point, or all four, and updates which landmarks are seen."""
    reach = np.full(4, 99.0)  # metres to the left, top, right and bottom
    draw = rng.random()
    if draw < side_chance:
        reach[rng.integers(4)] = rng.uniform(-0.01, 0.22)
    elif draw < side_chance + box_chance:
        reach = rng.uniform((0.08, 0.08, 0.08, 0.12), 0.22)
    else:
        return view
    camera = view.camera
    edges = np.tile(camera.project(point), 2) + reach * (-1, -1, 1, 1) * camera.fx / point[2]
    left, top, right, bottom = edges.clip(0, (camera.width, camera.height) * 2).astype(int)
    is_covered = draw < side_chance / 2  # by a screen or a partition, where the rest are cut by the image's border
    depth = np.full_like(view.depth, 1000 * max(point[2] - 0.13 - rng.exponential(0.3), 0.2) * is_covered)
    depth[top:bottom, left:right] = view.depth[top:bottom, left:right]
    pixels, heads = camera.project(view.heads["landmarks"]), view.heads.copy()
    heads["landmarks_seen"] *= ((pixels >= (left, top)) & (pixels < (right, bottom))).all(2)
    return replace(view, depth=depth, heads=heads)


def degrade(rng: Generator, depth: np.ndarray, distance: float) -> None:
    """Sometimes removes the background behind a distance, and sometimes coarsens the steps. Works in place."""
    if rng.random() < 0.2:
        depth *= depth < distance + rng.uniform(0.15, 0.8)
    if rng.random() < 0.15:
        step = rng.uniform(0.002, 0.012)
        depth[:] = np.rint(depth / step) * step
