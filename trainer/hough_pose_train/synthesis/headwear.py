"""Hair and whatever else is worn on the head, built around a person at rest."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from hough_pose_train.synthesis.mesh import Mesh, blob, crumpled, lathe, ripples, sheet, smoothstep, tube, turn, unit
from hough_pose_train.synthesis.pack import SKIN_VERTEX_COUNT, Pack
from hough_pose_train.synthesis.shape import Shape


def _on_skull(shape: Shape, points: ArrayLike) -> np.ndarray:
    """From units in which the skull is a ball of radius 1: eyes at y = -0.15, chin at -1.35, shoulders at -2.2."""
    return shape.skull_centre + shape.skull_radii * points


def _grown(pack: Pack, shape: Shape, thickness: np.ndarray, origin: np.ndarray, darkness: float) -> Mesh:
    """The skin pushed away from a point by a thickness per skin vertex."""
    skin = shape.points[:SKIN_VERTEX_COUNT]
    covered = np.pad(thickness > 1e-4, (0, pack.vertex_count - SKIN_VERTEX_COUNT))
    used, faces = np.unique(pack.faces[covered[pack.faces].any(1)], return_inverse=True)
    vertices = skin[used] + unit(skin[used] - origin) * (thickness[used, None] - 1e-4)
    return Mesh.of(vertices, faces.reshape(-1, 3), darkness)


def askew(rng: Generator, shape: Shape, mesh: Mesh) -> Mesh:
    """Hair and hats that always sat straight would give away the pose of the head under them."""
    rotation = turn(*rng.normal(0, (7, 4, 3)))
    return mesh.moved(rotation, shape.skull_centre - rotation @ shape.skull_centre)


def scalp(rng: Generator, pack: Pack, shape: Shape, darkness: float, hat: bool = False) -> Mesh:
    """Short hair of any cut, or a close-fitting hat."""
    reference = pack.reference[:SKIN_VERTEX_COUNT]
    x, y, z = reference.T
    brow = rng.uniform(0.03, 0.05) if hat else rng.uniform(0.025, 0.085)
    ears = rng.uniform(-0.035, 0.025)
    edge = np.interp(z, (-0.16, -0.115, -0.09, -0.05, 0), (rng.uniform(-0.09, -0.04), -0.04, ears, 0.025, brow))
    cover = smoothstep((y - edge - rng.normal(0, 0.12) * x * (z > -0.04)) / rng.uniform(0.006, 0.03))
    lumps = ripples(rng, reference, rng.uniform(0.04, 0.14), 1)[:, 0] * rng.uniform(0.05, 0.12 if hat else 0.35)
    on_top = rng.exponential(0.008) * smoothstep((y - 0.04) / 0.05) * (1 + np.tanh(rng.normal(0, 15) * (z + 0.07)))
    thickness = cover * (rng.uniform(0.002, 0.022) + on_top) * (1 + lumps).clip(0.2)
    return _grown(pack, shape, thickness, shape.skull_centre, darkness)


def beard(rng: Generator, pack: Pack, shape: Shape, darkness: float) -> Mesh:
    reference = pack.reference[:SKIN_VERTEX_COUNT]
    x, y, z = reference.T
    cheeks = smoothstep((0.8 * np.abs(x).clip(0.02) - 0.098 - y) / 0.015) * smoothstep((z + 0.06) / 0.025)
    moustache = np.exp(-(((y + 0.057) / 0.007) ** 2) - (x / 0.028) ** 4) * (z > 0)
    cover = cheeks * smoothstep((y + 0.145) / 0.02) + moustache * rng.uniform(0, 0.5)
    thickness = cover * (0.003 + rng.exponential(0.007)) * (1 + 0.2 * ripples(rng, reference, 0.04, 1)[:, 0])
    return _grown(pack, shape, thickness, _on_skull(shape, (0, -0.6, 0.3)), darkness)


def drape(rng: Generator, shape: Shape, darkness: float, hood: bool = False) -> Mesh:
    """A surface that hangs from the crown and leaves the face open: long hair, a headscarf or a hood."""
    length = rng.uniform(2.1, 2.5) if hood else rng.uniform(0.8, 3.6)
    bulk = 1.1 + rng.uniform(0, 0.35 if hood else 0.25, 3) * rng.uniform(0.2, 1)
    latitude = np.linspace(np.pi / 2, 0, 11)
    y = np.r_[np.sin(latitude), np.linspace(0, -length, 15)[1:]][:, None]
    hang = smoothstep(-y / 2)
    girth = np.r_[np.cos(latitude) ** 0.8, np.ones(14)][:, None] * (1 + rng.uniform(-0.25, 0.3) * hang)
    fringe = rng.uniform(0.05, 0.7)
    opening = np.radians(rng.uniform(38, 72) + rng.normal(0, 7, 2)) * smoothstep((fringe - y) / 0.45 + 0.2) ** 0.6
    opening += smoothstep(-y - 1.3) * (-0.7 * opening if hood else rng.uniform(0, 1.1, 2))
    around = opening[:, :1] + np.linspace(0, 1, 33) * (2 * np.pi - opening.sum(1, keepdims=True))
    points = np.dstack([girth * np.sin(around), y + 0 * around, girth * np.cos(around)]) * bulk
    points[..., 2] = np.minimum(points[..., 2], rng.uniform(1.0, 1.4 if hood else 1.15)) - rng.uniform(0, 0.3) * hang
    mesh = crumpled(rng, sheet(_on_skull(shape, points), darkness), rng.uniform(0.001, 0.005), 0.15)
    return askew(rng, shape, crumpled(rng, mesh, rng.uniform(0.0005, 0.003), (0.04, 0.2, 0.04)))


def fringe(rng: Generator, shape: Shape, darkness: float) -> Mesh:
    """Hair swept across the forehead, at times over one eye and cheek."""
    across, fall = np.meshgrid(np.linspace(-1, 1, 15), np.linspace(0, 1, 10))
    tips = rng.uniform(0, 0.45) - (across * rng.uniform(0, 1.5) + rng.uniform(-0.4, 0.5)).clip(0, 1.4)
    y = 1.1 + (tips - 1.1) * fall**1.4
    girth, around = np.sqrt(1 - (y.clip(0) / 1.12) ** 2.6) * rng.uniform(1.05, 1.22), across * 1.5 * rng.choice((-1, 1))
    points = _on_skull(shape, np.dstack([girth * np.sin(around), y, girth * np.cos(around)]))
    return crumpled(rng, sheet(points, darkness), rng.uniform(0.001, 0.004), (0.04, 0.12, 0.04))


def tied_hair(rng: Generator, shape: Shape, darkness: float) -> Mesh:
    """A bun or a ponytail."""
    height = rng.uniform(-0.6, 1.3)
    root = _on_skull(shape, np.array([0, np.sin(height), -np.cos(height)]) * 1.25)
    if height > 0.6 or rng.random() < 0.5:
        return crumpled(rng, blob(root, rng.uniform(0.025, 0.055, 3), darkness=darkness), 0.003, 0.05)
    fall = np.linspace(0, 1, 8)
    path = (
        root
        + np.outer(fall**1.5, (rng.normal(0, 0.03), -rng.uniform(0.1, 0.3), 0))
        + np.outer(fall**0.5, (0, 0, -0.05))
    )
    return tube(path + (0, 0, 0.02), rng.uniform(0.015, 0.035) * np.sin(0.6 + 2.4 * fall), darkness)


def peak(rng: Generator, shape: Shape, darkness: float) -> Mesh:
    """The peak of a cap, sometimes worn backwards."""
    across = np.linspace(-1.3, 1.3, 13)
    band = np.stack([1.08 * np.sin(across), rng.uniform(0.25, 0.45) - 0.12 * across**2, np.cos(across)], 1)
    rim = band + np.outer(np.cos(across * 1.15) ** 0.5, (0, rng.uniform(-0.25, 0.15), rng.uniform(0.6, 0.95)))
    return askew(
        rng, shape, sheet(_on_skull(shape, np.stack([band, rim]) @ turn(180 * (rng.random() < 0.15))), darkness)
    )


def brimmed_hat(rng: Generator, shape: Shape, darkness: float) -> Mesh:
    """From a hard hat to a sun hat."""
    top, brim = rng.uniform(1.2, 1.55), 1.25 + rng.exponential(0.3)
    heights = (top, top - 0.05, top - 0.25, 0.75, 0.35, 0.35 - rng.uniform(0, 0.25))
    hat = lathe(heights, np.array([0, 0.5, 0.95, 1.2, 1.22, brim])).moved(turn(0, rng.normal(-8, 6), rng.normal(0, 3)))
    return Mesh.of(_on_skull(shape, hat.vertices), hat.faces, darkness)


def glasses(rng: Generator, shape: Shape) -> Mesh:
    angle = np.linspace(0, 2 * np.pi, 17)
    outline = np.stack([np.cos(angle), np.sin(angle), 0 * angle], 1)
    outline = (
        np.sign(outline)
        * np.abs(outline) ** rng.uniform(0.5, 1)
        * (rng.uniform(0.023, 0.03), rng.uniform(0.014, 0.024), 0)
    )
    wire, darkness, shaded = rng.uniform(0.001, 0.003), rng.uniform(0, 0.9), rng.random() < 0.3
    parts, hinges = [], []
    for pupil, side in zip(shape.landmarks[68:], (-1, 1), strict=True):
        rim = outline + (pupil[0] + 0.002 * side, pupil[1], shape.sellion[2] + 0.008)
        rim[:, 2] -= 2.5 * rim[:, 0] ** 2
        outer, inner = rim[(side * rim[:, 0]).argmax()], rim[(side * rim[:, 0]).argmin()]
        temple = _on_skull(shape, [(side * 1.02, -0.1, 0.7), (side * 1.03, -0.15, 0)])
        parts += [tube(rim, wire, darkness), tube([outer, *temple], wire, darkness)]
        if shaded:
            parts.append(sheet(np.stack([rim, 0 * rim + rim.mean(0)]), darkness + 0.2))
        hinges.append(inner + (0, 0.006, 0))
    return Mesh.joined([*parts, tube(hinges, wire, darkness)])


def mask(rng: Generator, shape: Shape) -> Mesh:
    """Cloth stretched from the nose to under the chin."""
    marks = shape.landmarks
    nose, chin = marks[30], marks[8]
    bulge = (nose + chin) / 2 + (0, 0, rng.uniform(0.008, 0.028))
    midline = np.array([marks[28], nose, bulge, chin, chin + (0, -0.015, -0.03)]) + (0, 0, 0.005)
    across = np.linspace(-1, 1, 13)[:, None]
    sides = np.where(across < 0, marks[[1, 2, 3, 4, 5], None], marks[[15, 14, 13, 12, 11], None])
    reach = np.abs(across) ** np.array([1, 1.5, 1]) * (1.06, 1, 0) + np.abs(across) ** np.reshape(
        [2.2, 1.9, 2.2, 2.4, 2], (5, 1, 1)
    ) * (0, 0, 0.85)
    return crumpled(rng, sheet(midline[:, None] + (sides - midline[:, None]) * reach), 0.001, 0.04)


def headphones(rng: Generator, shape: Shape) -> Mesh:
    darkness, size = rng.uniform(0, 0.7), np.array([0.02, 0.045, 0.038]) * rng.uniform(0.7, 1.25, 3)
    cups = [blob(_on_skull(shape, (side * 1.2, -0.35, 0)), size, 0.8, 0.7, darkness) for side in (-1, 1)]
    arc = np.linspace(-0.1, np.pi + 0.1, 14)
    band = _on_skull(shape, np.stack([1.3 * np.cos(arc), 1.2 * np.sin(arc), 0 * arc], 1))
    return Mesh.joined([*cups, tube(band, rng.uniform(0.006, 0.014), darkness)])


def collar(rng: Generator, shape: Shape) -> Mesh:
    """A scarf, a coat's collar or a hood that is down."""
    around = np.linspace(0, 2 * np.pi, 17)
    ring = np.stack([0.85 * np.sin(around), -1.65 - 0.3 * np.cos(around), 0.75 * np.cos(around) - 0.2], 1)
    thickness = rng.uniform(0.012, 0.035) + rng.uniform(0, 0.02) * (1 - np.cos(around))
    return crumpled(rng, tube(_on_skull(shape, ring), thickness), 0.004, 0.08)
