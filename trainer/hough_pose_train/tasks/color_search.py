"""Examples and losses for the colour search network."""

from __future__ import annotations

import math

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from hough_pose.geometry.pyramid import CELL, LARGEST_SIZE, ON_FACE, SMALLEST_SIZE, toned
from hough_pose.geometry.resample import as_grey, warp, window
from hough_pose_train.data.picture import Picture, roll_of
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.tasks.photometry import blurred, relit
from hough_pose_train.tasks.task import length, weighted_mean

_TILE = 128
_MOST_FACES = 24
_OFF_FACE = 0.6  # in face heights from the anchor
_CELLS = torch.cartesian_prod(*[torch.arange(_TILE // CELL) * CELL + (CELL - 1) / 2] * 2).flip(1)


class ColorSearchTask:
    def example(self, rng: Generator, data: Pictures) -> dict[str, np.ndarray]:
        picture = data.overview(rng)
        to_picture = self._window(rng, picture)
        image = relit(rng, warp(as_grey(picture.image), to_picture, _TILE))
        if rng.random() < 0.1:
            image = blurred(rng, image, 2.5)

        faces, to_tile = picture.faces, np.linalg.inv(to_picture)
        scale, is_placed = math.hypot(*to_tile[0, :2]), np.isfinite(faces["up"][:, :1])
        anchors, sizes = faces["anchor"] @ to_tile[:2, :2].T + to_tile[:2, 2], faces["size"] * scale
        ups = np.where(is_placed, faces["up"], (0, -1)) @ to_tile[:2, :2].T / scale
        margins = np.abs(anchors - _TILE / 2).max(1) - _TILE / 2
        is_usable = (faces["presence"] == 1) & (sizes > SMALLEST_SIZE) & (sizes < LARGEST_SIZE) & (margins < 0)
        # Specks are background, and so is a face too large for this level, lest its eye pass for a small face.
        shown = np.flatnonzero((margins < sizes * _OFF_FACE) & (sizes > 8) & (sizes < 1.5 * LARGEST_SIZE))
        shown = shown[np.argsort(-sizes[shown])]
        targets = np.tile([-1e3, -1e3, 1, 0, 0, 0, 0], (_MOST_FACES, 1))
        rows = np.column_stack([anchors, sizes, ups, 0.2 + 0.8 * is_placed, is_usable])[shown[:_MOST_FACES]]
        targets[: len(rows)] = rows
        is_complete = picture.is_complete and len(shown) <= _MOST_FACES
        return {"image": toned(image), "faces": targets, "is_complete": np.array(is_complete)}

    def _window(self, rng: Generator, picture: Picture) -> np.ndarray:
        faces = picture.faces[(picture.faces["presence"] == 1) & (picture.faces["size"] > 0.8 * SMALLEST_SIZE)]
        roll, mirrored = rng.normal(0, 0.12) if rng.random() < 0.7 else rng.uniform(-0.9, 0.9), rng.random() < 0.5
        if len(faces) and (not picture.is_complete or rng.random() < 0.7):
            chances = np.cumsum(faces["size"].clip(max=60) ** 2)
            face = faces[np.searchsorted(chances, rng.random() * chances[-1])]
            size = math.exp(rng.uniform(math.log(SMALLEST_SIZE), math.log(min(LARGEST_SIZE, 1.6 * face["size"]))))
            step = face["size"] / size
            middle = face["anchor"] + rng.uniform(-1, 1, 2) * (_TILE / 2 - size / 3) * step
            return window(middle, step, roll + roll_of(face) / 2, _TILE, mirrored)
        if not len(faces):  # the search also looks at pictures on their side and upside down
            roll += rng.integers(4) * math.pi / 2 * (rng.random() < 0.4)
        middle = rng.uniform(0.1, 0.9, 2) * picture.image.shape[1::-1]
        return window(middle, math.exp(rng.uniform(-0.4, 1.5)), roll, _TILE, mirrored)

    def losses(self, outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        faces, cells = batch["faces"], _CELLS.to(batch["faces"].device)
        # The cell adds to each face's reach, so that the smallest face still has voters.
        gaps, nearest = (torch.cdist(cells[None], faces[..., :2]) / (faces[:, None, :, 2] + CELL)).min(2)
        anchor, size, up, up_weight, usable = faces.gather(1, nearest[..., None].expand(-1, -1, 7)).split(
            [2, 1, 2, 1, 1], 2
        )
        on_face = (gaps < ON_FACE) * usable[..., 0]
        off_face = (gaps > _OFF_FACE) * torch.maximum(batch["is_complete"][:, None], (gaps < 0.9).float())

        weight = on_face * (48 / (size[..., 0] + CELL)) ** 1.5  # small faces have few patches
        logit = outputs["logit"].flatten(1)
        entropy = functional.binary_cross_entropy_with_logits(logit, on_face, reduction="none")
        offset, found_up = (outputs[name].flatten(2).mT for name in ("offset", "up"))
        return {
            "presence": (entropy * (weight + off_face * (1 + 2 * logit.detach().sigmoid()))).mean() * 40,
            "offset": weighted_mean(length(offset - (anchor - cells) / size), weight) * 4,
            "size": weighted_mean((outputs["size"].flatten(1) / size[..., 0]).log().abs(), weight) * 2,
            "up": weighted_mean(length(found_up - up), weight * up_weight[..., 0]),
        }
