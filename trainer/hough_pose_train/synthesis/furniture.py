"""Furniture and clutter. Each thing stands on y = 0 about the origin, with its front towards z."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from hough_pose_train.synthesis.mesh import Mesh, blob, box, crumpled, lathe, sheet, tube, turn

Maker = Callable[[Generator], Mesh]
_ORIGIN = (0, 0, 0)


def _finish(rng: Generator) -> float:
    """Most things return light well; some are black or shiny."""
    return rng.uniform(0.3, 1.1) if rng.random() < 0.2 else 0.0


def _legs(width: float, height: float, depth: float) -> list[Mesh]:
    return [box((x, height / 2, z), (0.015, height / 2, 0.015)) for x in (-width, width) for z in (-depth, depth)]


def chair(rng: Generator, seat: float = 0.45) -> Mesh:
    width, back, padding = rng.uniform((0.18, 0.12, 0.012), (0.28, 0.35, 0.07))
    darkness, top = _finish(rng), seat + max(2 * back, 0.4)
    parts = [
        blob((0, seat - padding, 0), (width, padding, 0.23), 0.4, 0.4, darkness),
        blob((0, top - back, -0.24 - padding), (width, back, padding), rng.uniform(0.2, 0.9), 0.5, darkness),
        box((0, (seat + top) / 2, -0.26 - padding), (0.025, (top - seat) / 2, 0.01), darkness),
        *_legs(width - 0.03, seat - padding, 0.2),
    ]
    if rng.random() < 0.3:  # a headrest, which makes an empty chair look taken
        parts.append(
            blob((0, top + 0.08, -0.26), rng.uniform((0.09, 0.06, 0.03), (0.16, 0.11, 0.06)), 0.6, 0.7, darkness)
        )
    if rng.random() < 0.4:
        parts += [box((x, seat + 0.2, 0), (0.025, 0.015, 0.16), darkness) for x in (-width - 0.03, width + 0.03)]
    return Mesh.joined(parts)


def sofa(rng: Generator, seat: float = 0.43) -> Mesh:
    width, back = rng.uniform((0.35, 0.75), (1.1, 1.1))
    parts = [
        blob((0, seat / 2, 0), (width, seat / 2, 0.35), 0.3, 0.2),
        blob((0, back / 2, -0.37), (width, back / 2, 0.13), 0.4, 0.3),
        *(blob((x, 0.32, 0), (0.1, 0.32, 0.4), 0.5, 0.4) for x in (-width, width)),
        cushion(rng).moved(turn(rng.normal(0, 20), 65), (rng.uniform(-width, width), seat + 0.15, -0.25)),
    ]
    return crumpled(rng, Mesh.joined(parts), 0.006, 0.3)


def bed(rng: Generator, top: float) -> Mesh:
    mattress = crumpled(rng, blob((0, top / 2, 0), (rng.uniform(0.45, 0.9), top / 2, 1.05), 0.2, 0.15), 0.008, 0.4)
    return Mesh.joined([mattress, cushion(rng).moved(turn(), (0, top - 0.11, -0.7))])


def table(rng: Generator, things: tuple[Maker, ...], against_wall: bool = False) -> Mesh:
    width, height, depth = rng.uniform((0.4, 0.68, 0.28), (1.1, 0.92, 0.45))
    base = (
        [box((0, height / 2, 0), (width, height / 2, depth - 0.03))]
        if rng.random() < 0.3
        else _legs(width, height, depth)
    )
    parts = [box((0, height, 0), (width, 0.015, depth), _finish(rng) / 2), *base]
    if against_wall:
        parts.append(box((0, 1.2, -depth - 0.02), (width + 0.5, 1.2, 0.02)))
        parts += [box((0, rng.uniform(1.7, 1.9), 0.15 - depth), (width, 0.35, 0.17))] * (rng.random() < 0.5)
    for _ in range(rng.integers(2, 9)):
        spot = (rng.uniform(-width, width), height, rng.uniform(-depth, depth))
        parts.append(pick(rng, things).moved(turn(rng.uniform(0, 360)), spot))
    return Mesh.joined(parts)


def shelves(rng: Generator, things: tuple[Maker, ...]) -> Mesh:
    width, depth, gap = rng.uniform((0.3, 0.12, 0.32), (0.8, 0.25, 0.55))
    levels = np.arange(1, rng.integers(3, 6)) * gap
    parts = [box((x, levels[-1] / 2, 0), (0.012, levels[-1] / 2, depth)) for x in (-width, width)]
    for level in levels:
        parts.append(box((0, level, 0), (width, 0.012, depth)))
        for x in rng.uniform(-width, width, rng.integers(0, 3)):
            parts.append(pick(rng, things).moved(turn(rng.normal(0, 30)), (x, level, 0)))
    return Mesh.joined(parts)


def cabinet(rng: Generator) -> Mesh:
    radii = rng.uniform((0.15, 0.3, 0.02), (0.6, 1.05, 0.35))
    return box((0, radii[1], 0), radii, _finish(rng))


def monitor(rng: Generator) -> Mesh:
    width, height, lift = rng.uniform((0.15, 0.11, 0), (0.33, 0.19, 0.18))
    darkness = rng.uniform(0, 1.2)
    screen = box((0, lift + height, 0), (width, height, rng.uniform(0.01, 0.035)), darkness)
    return Mesh.joined([screen, box((0, lift, -0.03), (0.035, lift, 0.015), darkness)])


def lamp(rng: Generator, height: float | None = None) -> Mesh:
    height = height or rng.uniform(0.2, 0.5)
    radius = rng.uniform(0.06, 0.2)
    cone = lathe((-radius * 0.7, radius * 0.7), (radius, radius * rng.uniform(0.3, 1)))
    shade = cone if rng.random() < 0.6 else blob(_ORIGIN, np.full(3, radius))
    top = (rng.normal(0, 0.06), height, 0)
    stem = tube([_ORIGIN, (0, height * 0.7, 0), top], rng.uniform(0.006, 0.025))
    return Mesh.joined([shade.moved(turn(0, 0, rng.normal(0, 25)), top), stem, blob(_ORIGIN, (0.1, 0.02, 0.1))])


def floor_lamp(rng: Generator) -> Mesh:
    return lamp(rng, rng.uniform(1, 1.9))


def vessel(rng: Generator) -> Mesh:
    """Bottles, vases, kettles and pots."""
    heights = np.linspace(0, 1, 11)
    radii = rng.uniform(0.03, 0.12) * (
        1 + rng.uniform(0, 0.6) * np.sin(heights * rng.uniform(3, 8) + rng.uniform(-1, 1))
    )
    return lathe(np.r_[heights, 1] * rng.uniform(0.1, 0.42), np.r_[radii, 0], _finish(rng))


def ball(rng: Generator) -> Mesh:
    """Balls, globes and balloons of about a head's size."""
    radii = rng.uniform(0.06, 0.16) * np.array([1, rng.choice((1, rng.uniform(0.8, 1.35))), 1])
    lift = rng.choice((0, rng.uniform(0, 0.25)))
    return Mesh.joined(
        [blob((0, radii[1] + lift, 0), radii), tube([_ORIGIN, (0, lift + 0.01, 0)], rng.uniform(0.002, 0.03))]
    )


def carton(rng: Generator) -> Mesh:
    radii = np.exp(rng.uniform(np.log(0.025), np.log(0.22), 3))
    return blob((0, radii[1], 0), radii, rng.choice((0.05, 0.2, 0.5)), rng.choice((0.05, 0.2, 0.5)), _finish(rng))


def cushion(rng: Generator) -> Mesh:
    radii = rng.uniform((0.15, 0.05, 0.14), (0.33, 0.1, 0.24))
    return crumpled(rng, blob((0, radii[1], 0), radii, 1, 0.4), 0.008, 0.2)


def heap(rng: Generator) -> Mesh:
    """Bags, laundry, soft toys and machines: a few lumps in one pile."""
    parts, height = [], 0.0
    for _ in range(rng.integers(1, 4)):
        radii = rng.uniform(0.04, 0.18, 3)
        lump = blob(_ORIGIN, radii, rng.uniform(0.2, 1.3), rng.uniform(0.2, 1.3), _finish(rng))
        parts.append(lump.moved(turn(*rng.normal(0, (90, 25, 25))), rng.normal((0, height + radii[1], 0), 0.04)))
        height += radii[1] * rng.uniform(0, 1.7)
    return crumpled(rng, Mesh.joined(parts), rng.uniform(0, 0.018), rng.uniform(0.08, 0.25))


def appliance(rng: Generator) -> Mesh:
    """Coffee makers, printers, tools and toys: a body with smaller parts stuck on it."""
    size = rng.uniform((0.05, 0.07, 0.05), (0.17, 0.22, 0.17))
    parts = []
    for share in (1, *rng.uniform(0.2, 0.8, rng.integers(1, 6))):
        centre = size * (rng.uniform(-1, 1, 3) * (share < 1) + (0, 1, 0))
        radii, (profile, section) = size * share * rng.uniform(0.6, 1.2, 3), rng.choice((0.1, 0.3, 1), 2)
        parts.append(blob(centre, radii, profile, section, _finish(rng)))
    return Mesh.joined([*parts, tube(rng.normal(size * (0, 1, 0), size * 0.8, (4, 3)), 0.008)])


def pendant(rng: Generator) -> Mesh:
    return lamp(rng, rng.uniform(0.3, 1.1)).moved(turn(0, 180), (0, 2.6, 0))


def plant(rng: Generator) -> Mesh:
    height, spread, leaf = rng.uniform((0.2, 0.06, 0.025), (0.9, 0.2, 0.09))
    leaves = rng.normal((0, height, 0), spread * 0.7, (70, 1, 3)) + rng.normal(0, leaf * 0.6, (70, 3, 3))
    crown = Mesh.of(leaves.reshape(-1, 3), np.arange(210).reshape(-1, 3), 0.2)
    return Mesh.joined([crown, lathe((0, 0.17, 0.17), (0.07, 0.1, 0)), tube([_ORIGIN, (0, height, 0)], 0.012)])


def hanging_cloth(rng: Generator) -> Mesh:
    """A coat on a hook, or a cover thrown over something."""
    top, length, width, depth = rng.uniform((0.8, 0.6, 0.12, 0.06), (1.9, 1.2, 0.4, 0.25))
    fall, around = np.meshgrid(np.linspace(0, 1, 14) ** 2, np.linspace(0, 2 * np.pi, 29))
    girth = np.minimum(fall * rng.uniform(2, 30), 1) ** 0.5 * (1 + rng.uniform(0, 0.4) * fall)
    points = np.dstack([width * girth * np.cos(around), top - length * fall, depth * girth * np.sin(around)])
    cloth = crumpled(rng, sheet(points, _finish(rng) / 2), rng.uniform(0.008, 0.025), (0.15, 0.5, 0.15))
    return Mesh.joined([cloth, tube([_ORIGIN, (0, top + rng.uniform(0, 0.15), 0)], 0.015)])


def device_on_stand(rng: Generator) -> Mesh:
    """A camera, a loudspeaker or a robot's sensor head."""
    top = (0, rng.uniform(0.6, 1.6), 0)
    legs = [tube([(0.3 * np.cos(a), 0, 0.3 * np.sin(a)), top], 0.012) for a in (0, 2.1, 4.2)]
    return Mesh.joined([*legs, pick(rng, (heap, carton)).moved(turn(), top)])


def fan(rng: Generator) -> Mesh:
    height, radius = rng.uniform((0.25, 0.1), (1.2, 0.2))
    cage, motor = blob((0, height, 0.05), (radius, radius, 0.05)), blob((0, height, -0.05), (0.06, 0.06, 0.09))
    return Mesh.joined([cage, motor, tube([_ORIGIN, (0, height, -0.03)], 0.02), blob(_ORIGIN, (0.14, 0.03, 0.14))])


def helmet(rng: Generator) -> Mesh:
    latitude = np.linspace(-0.5, np.pi / 2, 9)
    radius = rng.uniform(0.1, 0.14)
    return lathe(radius * (np.sin(latitude) + 0.48), radius * np.cos(latitude)).moved(np.diag([0.85, 1, 1.1]))


def water_cooler(rng: Generator) -> Mesh:
    height = rng.uniform(0.85, 1.05)
    bottle = blob((0, height + 0.2, 0), (0.13, 0.21, 0.13), 0.4, 1, 0.3)
    return Mesh.joined([box((0, height / 2, 0), (0.16, height / 2, 0.16)), bottle])


def pick(rng: Generator, makers: tuple[Maker, ...]) -> Mesh:
    return makers[rng.integers(len(makers))](rng)


def small_things(held_out: bool) -> tuple[Maker, ...]:
    """Held-out scenes add kinds of clutter that training never sees."""
    return (monitor, lamp, vessel, ball, carton, appliance, appliance, heap, heap, plant) + (
        helmet,
        helmet,
        fan,
    ) * held_out


def random_furniture(rng: Generator, held_out: bool) -> Mesh:
    things = small_things(held_out)
    surfaces: tuple[Maker, ...] = (lambda rng: table(rng, things, rng.random() < 0.4), lambda rng: shelves(rng, things))
    others = (chair, chair, sofa, cabinet, floor_lamp, pendant, hanging_cloth, device_on_stand, heap, plant)
    return pick(rng, surfaces * 2 + others + (fan, water_cooler) * 2 * held_out)
