"""Triangle meshes and the few shapes that everything is built from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from hough_pose.geometry.rotations import about_axis


@dataclass
class Mesh:
    vertices: np.ndarray
    faces: np.ndarray
    darkness: np.ndarray  # per face: 0 returns all of the sensor's light and 1 none

    @classmethod
    def of(cls, vertices: np.ndarray, faces: np.ndarray, darkness: float = 0.0) -> Mesh:
        return cls(
            np.ascontiguousarray(vertices, np.float32),
            np.ascontiguousarray(faces, np.int32),
            np.full(len(faces), darkness, np.float32),
        )

    @classmethod
    def joined(cls, meshes: Sequence[Mesh]) -> Mesh:
        starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]], dtype=np.int32)
        return cls(
            np.concatenate([mesh.vertices for mesh in meshes]),
            np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]),
            np.concatenate([mesh.darkness for mesh in meshes]),
        )

    def moved(self, rotation: np.ndarray, translation: ArrayLike = (0, 0, 0)) -> Mesh:
        vertices = self.vertices @ rotation.T.astype(np.float32) + np.asarray(translation, np.float32)
        return Mesh(vertices, self.faces, self.darkness)

    @cached_property
    def bounds(self) -> np.ndarray:
        """The lowest and highest corner."""
        columns = np.ascontiguousarray(self.vertices.T)
        return np.stack([columns.min(1), columns.max(1)])

    def distance_to(self, point: np.ndarray) -> float:
        """From the bounding box."""
        return float(np.linalg.norm(point - point.clip(*self.bounds)))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-20)[..., None]


def smoothstep(values: np.ndarray) -> np.ndarray:
    clipped = np.clip(values, 0, 1)
    return clipped * clipped * (3 - 2 * clipped)


def turn(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> np.ndarray:
    """Degrees about the world's y, then the turned x and z. Positive pitch tips the z axis down."""
    return about_axis(1, np.radians(yaw)) @ about_axis(0, np.radians(pitch)) @ about_axis(2, np.radians(roll))


def ripples(rng: Generator, points: np.ndarray, wavelength: ArrayLike, channels: int = 3) -> np.ndarray:
    """Smooth noise of unit variance; the wavelength may differ by axis."""
    waves = 8
    frequencies = rng.standard_normal((3, waves)) * 3.6 / np.reshape(wavelength, (-1, 1))
    phases = points.astype(np.float32) @ frequencies.astype(np.float32) + rng.uniform(0, 7, waves).astype(np.float32)
    return np.sin(phases) @ rng.normal(0, (2 / waves) ** 0.5, (waves, channels)).astype(np.float32)


@cache
def _lattice(rows: int, columns: int) -> np.ndarray:
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return np.concatenate([corner + (0, 1, columns), corner + (1, columns + 1, columns)]).astype(np.int32)


def sheet(points: np.ndarray, darkness: float = 0.0) -> Mesh:
    """The surface through a (rows, columns, 3) grid."""
    return Mesh.of(points.reshape(-1, 3), _lattice(*points.shape[:2]), darkness)


def _signed_power(values: np.ndarray, exponent: float) -> np.ndarray:
    return np.sign(values) * np.abs(values) ** exponent


@cache
def _unit_blob(profile: float, section: float) -> np.ndarray:
    latitude, longitude = np.meshgrid(np.linspace(-np.pi / 2, np.pi / 2, 13), np.linspace(0, 2 * np.pi, 21))
    girth = _signed_power(np.cos(latitude), profile)
    x, z = girth * _signed_power(np.cos(longitude), section), girth * _signed_power(np.sin(longitude), section)
    return np.stack([x, _signed_power(np.sin(latitude), profile), z], -1)


def blob(centre: ArrayLike, radii: ArrayLike, profile: float = 1, section: float = 1, darkness: float = 0) -> Mesh:
    """A superellipsoid. Exponents of 1 are round and those near 0 square: (0.1, 1) is an upright cylinder."""
    return sheet(_unit_blob(profile, section) * radii + centre, darkness)


_BOX_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
_BOX_SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_BOX_FACES = np.concatenate([_BOX_SIDES[:, [0, 1, 2]], _BOX_SIDES[:, [0, 2, 3]]])


def box(centre: ArrayLike, radii: ArrayLike, darkness: float = 0.0) -> Mesh:
    return Mesh.of(_BOX_CORNERS * radii + centre, _BOX_FACES, darkness)


def lathe(heights: ArrayLike, radii: ArrayLike, darkness: float = 0.0) -> Mesh:
    """A profile turned about the y axis."""
    angle = np.linspace(0, 2 * np.pi, 19)
    ring = np.stack([np.cos(angle), 0 * angle, np.sin(angle)], 1)
    return sheet(np.reshape(radii, (-1, 1, 1)) * ring + np.reshape(heights, (-1, 1, 1)) * (0, 1, 0), darkness)


def tube(path: ArrayLike, radius: ArrayLike, darkness: float = 0.0) -> Mesh:
    points = np.asarray(path, float)
    along = unit(np.gradient(points, axis=0))
    slant = np.array([0.83, 0.13, 0.54])  # parallel to nothing that is built here
    first = unit(slant - along * (along @ slant)[:, None])
    angle = np.linspace(0, 2 * np.pi, 7)[:, None]
    ring = first[:, None] * np.cos(angle) + np.cross(along, first)[:, None] * np.sin(angle)
    return sheet(points[:, None] + ring * np.reshape(radius, (-1, 1, 1)), darkness)


def crumpled(rng: Generator, mesh: Mesh, amplitude: float, wavelength: ArrayLike) -> Mesh:
    return Mesh(
        mesh.vertices + ripples(rng, mesh.vertices, wavelength) * np.float32(amplitude), mesh.faces, mesh.darkness
    )
