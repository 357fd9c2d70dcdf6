"""Things that come before faces: books, hands, masks, glasses, hair, hats, other heads and the edge of the image."""

from __future__ import annotations

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from hough_pose.geometry.face import FACE_CENTRE, FACE_HEIGHT, FACING_CAMERA, INNER_FACE, LANDMARK_COUNT, MEAN_LANDMARKS
from hough_pose.geometry.resample import as_grey, as_rgb, window
from hough_pose_train.data.picture import roll_of
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.tasks import textures
from hough_pose_train.tasks.photometry import shaded

_MEAN_FACE = ((MEAN_LANDMARKS - FACE_CENTRE) @ FACING_CAMERA.T)[:, :2] / FACE_HEIGHT
_CIRCLE = np.column_stack([np.cos(np.linspace(0, 2 * np.pi, 24)), np.sin(np.linspace(0, 2 * np.pi, 24))])
_SQUARE = np.array([(-1.0, -1), (1, -1), (1, 1), (-1, 1)])
_EYES = (slice(36, 42), slice(42, 48))
_MASK_COLORS = np.array([(235, 238, 240), (235, 238, 240), (150, 195, 225), (120, 180, 200), (28, 28, 32)])
_FRACTION_BITS = 4  # of the pixel coordinates that OpenCV draws with


def _turn(angle: float) -> np.ndarray:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


class Occluder:
    """Paints over one face of an image, in place, and keeps track of what is hidden.

    Shapes are in face heights from the face's centre, with y towards the chin.
    """

    def __init__(self, rng: Generator, image: np.ndarray, face: np.void, data: Pictures) -> None:
        self._rng, self._image, self._data = rng, image, data
        self._anchor, self._size, self._roll = face["face_centre"].astype(float), float(face["size"]), roll_of(face)
        self._axes = _turn(self._roll) * self._size
        points = (face["points"][:LANDMARK_COUNT] - self._anchor) @ self._axes / self._size**2
        self.has_landmarks = bool(np.isfinite(points[INNER_FACE]).all())
        self._points = np.where(np.isfinite(points), points, points[30] * 0.3 if self.has_landmarks else _MEAN_FACE)
        self._hidden = np.zeros(image.shape[:2], np.uint8)

    def hides(self, pixels: np.ndarray) -> np.ndarray:
        (columns, rows), (height, width) = pixels.round().astype(int).T, self._hidden.shape
        return self._hidden[rows.clip(0, height - 1), columns.clip(0, width - 1)] >= 128

    def seen(self) -> np.ndarray:
        """For each landmark. Those of a face with only a box are the mean face's."""
        return ~self.hides(self._pixels(self._points))

    def add_any(self) -> None:
        kinds: dict[Callable[[], None], float] = {self._slab: 50, self._hand: 16, self._blob: 8, self._other_head: 5}
        if self.has_landmarks:
            kinds |= {self._mask: 20, self._glasses: 6, self._hair: 5, self._hat: 4}
        chances = np.cumsum(list(kinds.values()))
        list(kinds)[np.searchsorted(chances, self._rng.random() * chances[-1])]()

    def add_held_thing(self) -> None:
        (self._slab, self._hand, self._blob)[self._rng.integers(3)]()

    def add_frame(self) -> None:
        """The black beyond an image's border: on one side, or on opposite ones for a face that fills the image."""
        rng = self._rng
        angle = rng.normal(0, 0.12) + (rng.uniform(0, np.pi) if rng.random() < 0.15 else 0)
        if rng.random() < 0.55:
            reaches = np.where(np.arange(4) == rng.integers(4), rng.uniform(-0.05, 0.55), 9.0)
        else:
            reaches = rng.uniform(0.28, 0.55) * np.array([rng.uniform(1, 1.9), 1] * 2) + rng.normal(0, 0.06, 4)
        left, top, right, bottom = reaches
        inside = np.array([(-left, -top), (right, -top), (right, bottom), (-left, bottom)]) @ _turn(angle).T
        self._paint(np.zeros_like(self._image), ~self._filled(inside))

    def add_back_of_head(self) -> None:
        """Hair and a neck in place of the face, between its ears and shoulders."""
        rng = self._rng
        skin = self._color_at(self._points[[29, 31, 35]].mean(0)) * rng.uniform(0.6, 1)
        top = _CIRCLE * (0.36, 0.3) + (self._points[[0, 16], 0].mean() / 2, -0.3)
        head = np.concatenate([self._points * 1.04, top])
        self._paint(self._spread(textures.plain(rng, skin)), self._filled(head), softness=rng.uniform(0.5, 2))
        if rng.random() < 0.92:  # or bald
            hairline = rng.uniform(0.05, 0.45) if rng.random() < 0.65 else 1.0
            head = np.concatenate([head * 1.08, _CIRCLE * (0.3, 0.15) + (top[0, 0] - 0.36, hairline - 0.15)])
            head[:, 1] = head[:, 1].clip(max=hairline)
            own = self._color_at(np.array([top[0, 0] - 0.36, -0.58])) if rng.random() < 0.5 else None
            self._paint(self._spread(textures.hair(rng, own)), self._filled(head), softness=rng.uniform(0.5, 3))

    def _pixels(self, points: np.ndarray) -> np.ndarray:
        return points @ self._axes.T + self._anchor

    def _color_at(self, point: np.ndarray) -> np.ndarray:
        patch = cv2.getRectSubPix(self._image, (7, 7), self._pixels(point).tolist())
        return as_rgb(patch).mean((0, 1))

    def _filled(self, points: np.ndarray) -> np.ndarray:
        """The convex hull."""
        corners = cv2.convexHull((self._pixels(points) * 2**_FRACTION_BITS).astype(np.int32))
        return cv2.fillConvexPoly(np.zeros_like(self._hidden), corners, 255, cv2.LINE_AA, _FRACTION_BITS)

    def _placed(self, sprite: np.ndarray, middle: np.ndarray, side: float, angle: float, border: int) -> np.ndarray:
        mirrored, step = self._rng.random() < 0.5, side * self._size / len(sprite)
        matrix = window(self._pixels(middle), step, self._roll + angle, len(sprite), mirrored)[:2]
        return cv2.warpAffine(sprite, matrix, self._hidden.shape[::-1], borderMode=border)

    def _spread(self, texture: np.ndarray, angle: float = 0.0) -> np.ndarray:
        return self._placed(texture, self._rng.normal(0, 0.1, 2), 1.6, angle, cv2.BORDER_REFLECT)

    def _paint(self, layer: np.ndarray, alpha: np.ndarray, softness: float = 0.0, hides: bool = True) -> None:
        """`softness` is in hundredths of the face's height."""
        if softness:
            alpha = cv2.GaussianBlur(alpha, (0, 0), max(softness * self._size / 100, 0.3))
        share = alpha.astype(np.float32) * (1 / 255)
        layer = as_grey(layer) if self._image.ndim == 2 else layer
        self._image[:] = cv2.blendLinear(layer, self._image, share, 1 - share)
        if hides:
            np.maximum(self._hidden, alpha, out=self._hidden)

    def _hold_up(self, layer: np.ndarray, alpha: np.ndarray) -> None:
        """A thing before the face may cast a shadow on it, and be out of focus."""
        rng = self._rng
        if rng.random() < 0.3:
            side = max(int(self._size * rng.uniform(0.05, 0.25)), 1)
            shadow = cv2.convertScaleAbs(cv2.blur(alpha, (side, side)), alpha=rng.uniform(0.3, 0.9))
            self._paint(np.zeros_like(self._image), shadow, hides=False)
        self._paint(layer, alpha, rng.uniform(0.5, 2) if rng.random() < 0.25 else 0)

    def _slab(self) -> None:
        """A book, a phone or a door: its straight edge hides a share of the landmarks."""
        rng = self._rng
        angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.15) if rng.random() < 0.75 else rng.uniform(0, 2 * np.pi)
        turn = _turn(angle)
        along = np.sort(self._points[INNER_FACE] @ turn[:, 0])
        share = rng.uniform(0.3, 0.65) if rng.random() < 0.6 else rng.uniform(0, 0.95)
        edge = along[int(share * len(along))] + rng.normal(0, 0.02)
        reach = np.array([1.5, 1.5]) if rng.random() < 0.65 else rng.uniform((0.2, 0.15), (0.7, 0.7))
        corners = (_SQUARE * reach + (edge - reach[0], rng.normal(0, 0.2))) @ turn.T
        self._hold_up(self._spread(textures.clutter(rng, self._data), rng.normal(0, 0.15)), self._filled(corners))

    def _blob(self) -> None:
        """A cup, a ball or a microphone."""
        rng = self._rng
        shape = (_CIRCLE if rng.random() < 0.6 else _SQUARE) * rng.uniform((0.03, 0.15), (0.3, 0.6))
        outline = shape @ _turn(rng.uniform(0, np.pi)).T + rng.normal((0, 0.15), 0.25)
        self._hold_up(self._spread(textures.clutter(rng, self._data)), self._filled(outline))

    def _hand(self) -> None:
        rng, hand = self._rng, self._data.cover(self._rng, "hands")
        if hand is None:
            return self._blob()
        color = np.array(cv2.mean(hand.image, cv2.compare(hand.image[..., 3], 128, cv2.CMP_GT))[:3])
        skin = self._color_at(self._points[[29, 31, 35]].mean(0)) * rng.uniform(0.75, 1.25)
        sprite = cv2.multiply(hand.image, (*(skin / (color + 1)).tolist(), 1.0))
        angle = rng.normal(0, 0.7) if rng.random() < 0.8 else rng.uniform(0, 2 * np.pi)
        layer = self._placed(sprite, rng.normal((0, 0.25), 0.22), rng.uniform(1.1, 1.9), angle, cv2.BORDER_REPLICATE)
        return self._hold_up(layer[..., :3].copy(), layer[..., 3].copy())

    def _other_head(self) -> None:
        rng, other = self._rng, self._data.close_up(self._rng)
        face, scale, angle = other.faces[0], rng.uniform(0.9, 1.4), rng.uniform(-0.3, np.pi + 0.3)
        middle = np.array([math.cos(angle), 1.3 * math.sin(angle)]) * scale * rng.uniform(0.5, 0.75)
        step = scale * self._size / face["size"]
        linear = _turn(self._roll) * step
        matrix = np.column_stack([linear, self._pixels(middle) - linear @ face["face_centre"]])
        layer = cv2.warpAffine(as_rgb(other.image), matrix, self._hidden.shape[::-1])
        self._paint(layer, self._filled(_CIRCLE * (0.42 * scale, 0.62 * scale) + middle - (0, 0.08)), 1)

    def _mask(self) -> None:
        rng, points = self._rng, self._points
        top = points[27] + (points[30] - points[27]) * rng.uniform(0.2, 0.85)
        if rng.random() < 0.08:  # worn below the nose
            top = points[33] + (0, 0.02)
        first = rng.integers(1, 4)
        jaw = points[first : 17 - first] * (rng.uniform(0.9, 1.04), rng.uniform(1, 1.14))
        inner = points[np.r_[30:36, 48:60]]
        outline = np.concatenate([jaw, inner + (0.035, 0.01), inner + (-0.035, 0.01), top + _CIRCLE * (0.06, 0.01)])
        outline[:, 1] = np.maximum(outline[:, 1], top[1] + 0.15 * np.abs(outline[:, 0] - top[0]))
        low, high = outline.min(0), outline.max(0)

        color = _MASK_COLORS[rng.integers(len(_MASK_COLORS))] if rng.random() < 0.7 else textures.any_color(rng)
        color = color * rng.uniform(0.65, 1.05)
        kind = rng.random()
        sample = self._data.cover(rng, "masks" if kind < 0.6 else "fabrics") if kind < 0.75 else None
        if sample is None:
            cloth = textures.plain(rng, color) if kind < 0.93 else textures.clutter(rng, self._data)
        else:
            cloth = np.ascontiguousarray(sample.image[10:82, 14:86, :3])  # clear of a template's outline
            if kind < 0.45:  # its folds and seams, in another colour
                folds = as_grey(cloth).astype(np.float32)
                folds = ((folds + 10) / (np.median(folds) + 10)).clip(0.55, 1.3)
                cloth = (folds[..., None] * color).clip(0, 255).astype(np.uint8)
            cloth = shaded(rng, cloth, 0.15)
        layer = self._placed(cloth, (low + high) / 2, (high - low).max(), rng.normal(0, 0.08), cv2.BORDER_REFLECT)
        alpha = self._filled(outline)
        for ear, corner in ((0, 0), (0, 2), (16, -1), (16, -3)):
            strap = self._pixels(np.array([points[ear] * (1.05, 1) + (0, 0.06 * abs(corner) - 0.04), jaw[corner]]))
            cv2.line(alpha, *strap.astype(int).tolist(), 200, 1, cv2.LINE_AA)
        self._paint(layer, alpha, rng.uniform(0.3, 1))

    def _glasses(self) -> None:
        rng = self._rng
        lens = np.sign(_CIRCLE) * np.abs(_CIRCLE) ** rng.uniform(0.5, 1) * rng.uniform((0.13, 0.08), (0.18, 0.14))
        left, right = (self._points[eye].mean(0) + (0, 0.015) for eye in _EYES)
        lens[:, 0] *= min(max(abs(right[0] - left[0]) / 0.33, 0.5), 1.1)
        alpha = self._filled(left + lens) | self._filled(right + lens)
        frame = self._pixels(np.array([self._points[0], left, right, self._points[16]]) - (0, 0.04))
        cv2.polylines(alpha, [frame.astype(np.int32)], False, 255, 1 + (self._size > 60), cv2.LINE_AA)
        glass = cv2.convertScaleAbs(textures.clutter(rng, self._data), alpha=rng.uniform(0.03, 0.4))
        self._paint(self._spread(glass), alpha)

    def _hair(self) -> None:
        """A fringe, or long hair over one side."""
        rng = self._rng
        if rng.random() < 0.4:
            outline = _CIRCLE * (0.5, 0.35) + (rng.normal(0, 0.1), rng.uniform(-0.58, -0.42))
        else:
            outline = _CIRCLE * (0.28, 0.85) + (rng.choice((-1, 1)) * rng.uniform(0.22, 0.5), 0)
        layer = self._spread(textures.hair(rng), rng.normal(0, 0.2))
        self._paint(layer, self._filled(outline @ _turn(rng.normal(0, 0.2)).T), rng.uniform(1, 3))

    def _hat(self) -> None:
        rng = self._rng
        brim = self._points[27, 1] + rng.uniform(-0.16, 0.06)
        outline = np.concatenate([_CIRCLE * (rng.uniform(0.42, 0.7), 0.1) + (0, brim - 0.1), _CIRCLE * 0.4 - (0, 0.7)])
        self._hold_up(self._spread(textures.clutter(rng, self._data)), self._filled(outline))
