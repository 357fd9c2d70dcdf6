"""Examples and losses for the depth search network."""

from __future__ import annotations

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from hough_pose.geometry.search_grid import CELL, FOCAL, search_grid
from hough_pose_train.data.dataset import Dataset
from hough_pose_train.data.view import middles
from hough_pose_train.tasks.depth_faults import degrade
from hough_pose_train.tasks.task import length, weighted_mean

_TILE = 128
_MOST_HEADS = 7
_ON_HEAD, _OFF_HEAD = 0.135, 0.19  # metres from the middle; between them are hair, necks and hats
_LEAST_MEASURED = 0.25


class DepthSearchTask:
    def example(self, rng: Generator, data: Dataset) -> dict[str, np.ndarray]:
        view = data.overview(rng)
        grid, scale = search_grid(view.camera), rng.normal(1, 0.03)
        ranges, axes = grid.ranges(view.depth) * np.float32(scale), grid.cell_axes
        cells = _TILE // CELL
        if min(axes.shape[:2]) < cells:
            missing = np.maximum(cells - np.array(axes.shape[:2]), 0)
            ranges = np.pad(ranges, [(0, side * CELL) for side in missing])
            axes = np.pad(axes, [(0, side) for side in (*missing, 0, 0)])
        top, left = (rng.integers(side - cells + 1) for side in axes.shape[:2])
        ranges = ranges[top * CELL :, left * CELL :][:_TILE, :_TILE]
        axes = axes[top:, left:][:cells, :cells]

        heads = view.heads[:_MOST_HEADS]
        targets = np.zeros((_MOST_HEADS, 7), np.float32)
        targets[: len(heads)] = np.column_stack(
            [middles(heads) * scale, heads["rotation"][..., 2], ~(heads["measured"] < _LEAST_MEASURED)]
        )
        self._hide_surroundings(rng, ranges, axes, targets[: len(heads), :3])
        if rng.random() < 0.5:  # a mirrored image with a mirrored x axis needs no other change
            ranges, axes = ranges[:, ::-1], axes[:, ::-1] * np.array([-1, 1, 1], np.float32)
        return {"ranges": ranges, "cell_axes": axes, "heads": targets}

    def _hide_surroundings(self, rng: Generator, ranges: np.ndarray, axes: np.ndarray, points: np.ndarray) -> None:
        """Blank margins, removed backgrounds, and boxes around one head or around anything."""
        if len(points) and rng.random() < 0.75:
            point = points[rng.integers(len(points))]
            row, column = np.unravel_index((axes[..., 2] @ point).argmax(), axes.shape[:2])
            distance = float(np.linalg.norm(point))
        else:
            row, column = rng.integers(len(axes), size=2)
            distance = max(float(ranges[row * CELL, column * CELL]), 0.4)
        degrade(rng, ranges, distance)
        if rng.random() < 0.1:
            reach = rng.uniform((0.09, 0.09, 0.12, 0.09), 0.25) * (-1, -1, 1, 1) * FOCAL / distance
            top, left, bottom, right = (np.array([row, column] * 2) * CELL + 2 + reach).clip(0).astype(int)
        elif rng.random() < 0.5:
            top, left, bottom, right = rng.integers(0, 12, 4) * (1, 1, -1, -1) + (0, 0, _TILE, _TILE)
        else:
            return
        ranges[:top] = ranges[bottom:] = ranges[:, :left] = ranges[:, right:] = 0

    def losses(self, outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        surface, axes, heads = outputs["surface"].flatten(1), batch["cell_axes"].flatten(1, 2), batch["heads"]
        points = axes[..., 2] * surface[..., None]
        gaps, nearest = torch.cdist(points, heads[..., :3]).min(2)
        middle, up, usable = heads.gather(1, nearest[..., None].expand(-1, -1, 7)).split([3, 3, 1], 2)
        on_head = (gaps < _ON_HEAD + 0.004 * surface) * (surface > 0) * usable[..., 0]
        off_head = (gaps > _OFF_HEAD) * (surface > 0)

        # Far heads have few patches, so each of them counts for more.
        weight = on_head * surface.clamp(0.4, 3.5) ** 1.5
        logit = outputs["logit"].flatten(1)
        entropy = functional.binary_cross_entropy_with_logits(logit, on_head, reduction="none")
        offset_error = length(outputs["offset"].flatten(1, 2) - (axes * (middle - points)[..., None]).sum(2))
        up_error = length(outputs["up"].flatten(1, 2) - (axes[..., :2] * up.nan_to_num()[..., None]).sum(2))
        return {
            "presence": (entropy * (weight + off_head * (0.5 + 0.3 * surface.clamp(max=4)))).mean() * 40,
            "offset": weighted_mean(offset_error, weight) * 15,
            "up": weighted_mean(up_error, weight * up[..., 0].isfinite()),
        }
