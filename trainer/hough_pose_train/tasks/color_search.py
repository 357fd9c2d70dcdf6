"""Examples and losses for the colour search network."""

from __future__ import annotations

import math

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from hough_pose.geometry.face import INNER_FACE
from hough_pose.geometry.pyramid import CELL, LARGEST_SIZE, ON_FACE, SMALLEST_SIZE, toned
from hough_pose.geometry.resample import as_grey, warp, window
from hough_pose_train.data.picture import Picture, moved, negative_at, roll_of
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.tasks.jitter import jittered
from hough_pose_train.tasks.occlusion import Occluder
from hough_pose_train.tasks.photometry import blurred, compressed, dotted, relit
from hough_pose_train.tasks.task import constant, length, weighted_mean

_TILE = 128
_MOST_FACES = 24
_OFF_FACE = 0.6  # in face heights from the face_centre
_PLACES = [start + (CELL - 1) / 2 for start in range(0, _TILE, CELL)]
_CELLS = tuple((x, y) for y in _PLACES for x in _PLACES)


class ColorSearchTask:
    """Without `every_roll`, faces are within 50 degrees of upright, and the image is turned to find the others."""

    def __init__(self, every_roll: bool = True) -> None:
        self._every_roll = every_roll

    def example(self, rng: Generator, data: Pictures) -> dict[str, np.ndarray]:
        picture = data.overview(rng)
        to_picture = self._window(rng, picture)
        image = warp(as_grey(picture.image), to_picture, _TILE)
        faces = self._moved(picture.faces, to_picture)
        if rng.random() < 0.55:
            faces = self._paste(rng, data.close_up(rng), image, faces)
        margins = np.abs(faces["face_centre"] - _TILE / 2).max(1) - _TILE / 2
        is_usable = (faces["presence"] == 1) & (faces["size"] > SMALLEST_SIZE) & (faces["size"] < LARGEST_SIZE)
        is_usable &= margins < 0
        image = self._spoilt(rng, image, faces, is_usable, data)

        # Specks are background, and so is a face too large for this level, lest its eye pass for a small face.
        sizes = faces["size"]
        shown = np.flatnonzero((margins < sizes * _OFF_FACE) & (sizes > 8) & (sizes < 1.5 * LARGEST_SIZE))
        shown = shown[np.argsort(-sizes[shown])]
        targets = np.tile([-1e3, -1e3, 1, 0, 0, 0, 0], (_MOST_FACES, 1))
        up_weights = np.where(np.isfinite(faces["points"][:, 30, 0]), 1, 0.5)
        rows = np.column_stack([faces["face_centre"], sizes, faces["up"], up_weights, is_usable])[shown[:_MOST_FACES]]
        targets[: len(rows)] = rows
        is_complete = picture.is_complete and len(shown) <= _MOST_FACES
        return {"image": toned(image), "faces": targets, "is_complete": np.array(is_complete)}

    def _moved(self, faces: np.ndarray, to_picture: np.ndarray) -> np.ndarray:
        """Those in or near the tile. A face with only a box is taken to be upright in its photo."""
        to_tile = np.linalg.inv(to_picture)
        gaps = np.abs(faces["face_centre"] @ to_tile[:2, :2].T + to_tile[:2, 2] - _TILE / 2).max(1)
        faces = faces[gaps < _TILE / 2 + LARGEST_SIZE]
        faces["up"][np.isnan(faces["up"][:, 0])] = 0, -1
        return moved(faces, to_tile)

    def _roll(self, rng: Generator) -> float:
        """Most cameras and heads are upright, so that is where the network should be best."""
        kind = rng.random() if self._every_roll else rng.uniform(0.4, 0.84)
        if kind < 0.72:
            return rng.normal(0, 0.12) + (rng.integers(1, 4) * math.pi / 2 if kind < 0.12 else 0)
        return rng.uniform(-0.9, 0.9) if kind < 0.84 else rng.uniform(0, 2 * math.pi)

    def _size(self, rng: Generator, face: np.void) -> float:
        return math.exp(rng.uniform(math.log(SMALLEST_SIZE), math.log(min(LARGEST_SIZE, 1.6 * face["size"]))))

    def _window(self, rng: Generator, picture: Picture) -> np.ndarray:
        faces = picture.faces[(picture.faces["presence"] == 1) & (picture.faces["size"] > 0.8 * SMALLEST_SIZE)]
        roll, mirrored = self._roll(rng), rng.random() < 0.5
        if len(faces) and (not picture.is_complete or rng.random() < 0.62):
            chances = np.cumsum(faces["size"].clip(max=50) ** 2)
            face = faces[np.searchsorted(chances, rng.random() * chances[-1])]
            step = face["size"] / (size := self._size(rng, face))
            middle = face["face_centre"] + rng.uniform(-1, 1, 2) * (_TILE / 2 - size / 3) * step
            return window(middle, step, roll, _TILE, mirrored)
        if not len(picture.faces) and rng.random() < 0.3:
            roll += rng.integers(4) * math.pi / 2
        middle = rng.uniform(0.1, 0.9, 2) * picture.image.shape[1::-1]
        return window(middle, math.exp(rng.uniform(-0.4, 1.5)), roll, _TILE, mirrored)

    def _paste(self, rng: Generator, close_up: Picture, image: np.ndarray, faces: np.ndarray) -> np.ndarray:
        """Fades a face or a negative into the tile at a roll of its own, so that the scene does not give it away."""
        face = close_up.faces[0]
        # The larger of two sizes, since the scenes have plenty of small faces and those are too small to cover.
        size, place = max(self._size(rng, face), self._size(rng, face)), rng.uniform(0.12, 0.88, 2) * _TILE
        roll = roll_of(face) + (
            rng.uniform(0, 2 * math.pi) if self._every_roll and rng.random() < 0.4 else self._roll(rng)
        )
        to_picture = window(face["face_centre"], face["size"] / size, roll, _TILE, rng.random() < 0.5)
        to_picture[:2, 2] -= to_picture[:2, :2] @ (place - _TILE / 2)
        radius = size * rng.uniform(0.75, 0.95)
        disc = cv2.circle(np.zeros(image.shape, np.float32), place.astype(int).tolist(), int(radius * 0.87), 1.0, -1)
        share = cv2.blur(disc, (int(radius / 4) + 1,) * 2)
        image[:] = cv2.blendLinear(warp(as_grey(close_up.image), to_picture, _TILE), image, share, 1 - share)

        gaps = np.linalg.norm(faces["face_centre"] - place, axis=1)
        faces["presence"][gaps < radius + 0.2 * faces["size"]] = np.nan
        faces = faces[gaps > radius - 0.4 * faces["size"]]
        return np.concatenate([faces, self._moved(close_up.faces, to_picture)]) if face["presence"] else faces

    def _spoilt(
        self, rng: Generator, image: np.ndarray, faces: np.ndarray, is_usable: np.ndarray, data: Pictures
    ) -> np.ndarray:
        """Covers one face, or a place with none, and marks the faces that are then hidden as unusable."""
        is_large = is_usable & (faces["size"] > 1.4 * SMALLEST_SIZE)
        index = np.flatnonzero(is_large)[-1] if is_large.any() else None
        spot = negative_at(rng.random(2) * _TILE, rng.uniform(30, 90))[0] if index is None else faces[index]
        occluder = Occluder(rng, image, spot, data)
        if rng.random() < (0.8 if occluder.has_landmarks else 0.35):
            occluder.add_any()
        if rng.random() < 0.1:
            image[:] = blurred(rng, image, 3)
        image[:] = relit(rng, image)
        if (kind := rng.random()) < 0.13:
            image[:] = dotted(rng, image) if kind < 0.03 else compressed(rng, image)
        if rng.random() < 0.08:
            occluder.add_frame()
        is_hidden = occluder.hides(faces["face_centre"])
        if index is not None:
            is_hidden[index] = occluder.seen()[INNER_FACE].mean() < 0.25
        is_usable &= ~is_hidden
        return image

    def vary(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        image, turns, zooms, shifts = jittered(batch["image"][..., None])
        face_centres, sizes, ups, rest = batch["faces"].split([2, 1, 2, 2], 2)
        centre, zooms = (_TILE - 1) / 2, zooms[:, None, None]
        face_centres = (face_centres - centre) @ turns.mT * zooms + shifts[:, None] + centre
        return batch | {
            "image": image[..., 0],
            "faces": torch.cat([face_centres, sizes * zooms, ups @ turns.mT, rest], 2),
        }

    def losses(self, outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        faces, cells = batch["faces"], constant(_CELLS, batch["faces"].device)
        # The cell adds to each face's reach, so that the smallest face still has voters.
        gaps, nearest = (torch.cdist(cells[None], faces[..., :2]) / (faces[:, None, :, 2] + CELL)).min(2)
        face_centre, size, up, up_weight, usable = faces.gather(1, nearest[..., None].expand(-1, -1, 7)).split(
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
            "offset": weighted_mean(length(offset - (face_centre - cells) / size), weight) * 4,
            "size": weighted_mean((outputs["size"].flatten(1) / size[..., 0]).log().abs(), weight) * 2,
            "up": weighted_mean(length(found_up - up), weight * up_weight[..., 0]) * 1.5,
        }
