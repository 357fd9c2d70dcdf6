"""A random dressed and posed person, with the labels of their head."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from hough_pose.geometry.face import SKULL_CENTRE
from hough_pose_train.synthesis import headwear
from hough_pose_train.synthesis.mesh import Mesh, blob, box, crumpled, ripples, smoothstep, turn, unit
from hough_pose_train.synthesis.pack import Pack
from hough_pose_train.synthesis.shape import Shape, random_shape
from hough_pose_train.synthesis.skeleton import Posture, Skeleton, random_pose

HELD_OUT_HAIR = ("bob02", "short02", "braid01")
_TRAINING_HAIR = ("short01", "short03", "short04", "afro01", "bob01", "long01", "ponytail01")


@dataclass
class Person:
    head: Mesh  # down to the chin, with hair and headwear
    body: Mesh
    rotation: np.ndarray
    sellion: np.ndarray
    landmarks: np.ndarray
    hips: np.ndarray

    @property
    def middle(self) -> np.ndarray:
        return self.sellion + self.rotation @ SKULL_CENTRE

    def moved(self, rotation: np.ndarray, translation: ArrayLike = (0, 0, 0)) -> Person:
        sellion, landmarks, hips = (p @ rotation.T + translation for p in (self.sellion, self.landmarks, self.hips))
        head, body = (mesh.moved(rotation, translation) for mesh in (self.head, self.body))
        return Person(head, body, rotation @ self.rotation, sellion, landmarks, hips)


def random_person(
    rng: Generator, pack: Pack, posture: Posture, held_out: bool = False, look: np.ndarray | None = None
) -> Person:
    """Faces z with the hips at the origin. A held-out person has a body and hair that training never sees."""
    shape = random_shape(rng, pack, held_out)
    skeleton = random_pose(rng, pack, shape, posture, look)
    clothes, shown = _clothes(rng, pack, shape, skeleton)
    skin = skeleton.skin(shape.points[: pack.vertex_count], pack.bone_weights)
    head_parts = [_selection(Mesh.of(skin, pack.faces), pack.is_head_face)]
    body_parts = [_selection(Mesh.of(skin, pack.faces), shown & ~pack.is_head_face), clothes]

    worn = _hair(rng, pack, shape, held_out) + _accessories(rng, shape)
    if worn:
        mesh, chin = Mesh.joined(worn), shape.landmarks[8, 1]
        # What hangs below the chin rests on the shoulders, and does not swing with the head.
        hanging = smoothstep((chin + 0.02 - mesh.vertices[:, 1:2]) / 0.1)
        posed = (1 - hanging) * skeleton.carry("head", mesh.vertices) + hanging * skeleton.carry(
            "spine01", mesh.vertices
        )
        above = mesh.vertices[mesh.faces[:, 0], 1] > chin
        mesh = replace(mesh, vertices=posed.astype(np.float32))
        head_parts.append(_selection(mesh, above))
        body_parts.append(_selection(mesh, ~above))

    person = Person(
        Mesh.joined(head_parts),
        Mesh.joined(body_parts + _carried(rng, shape, skeleton)),
        skeleton.rotations[pack.bones["head"]] @ shape.face_axes,
        skeleton.carry("head", shape.sellion),
        skeleton.carry("head", shape.landmarks),
        skeleton.joint("root"),
    )
    return person.moved(np.eye(3), -person.hips)


def _selection(mesh: Mesh, chosen: np.ndarray) -> Mesh:
    faces = mesh.faces[chosen]
    used = np.zeros(len(mesh.vertices), bool)
    used[faces] = True
    return Mesh(mesh.vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[faces], mesh.darkness[chosen])


def _clothes(rng: Generator, pack: Pack, shape: Shape, skeleton: Skeleton) -> tuple[Mesh, np.ndarray]:
    """The posed garment, and which of the body's faces it leaves bare."""
    suits = [name for name in pack.garments if "suit" in name and (shape.feminine or name.startswith("male"))]
    garment = pack.garments[suits[rng.choice(len(suits))]]
    vertices = garment.fitted(shape.points)
    if rng.random() < 0.4:  # a jumper or a coat stands off from the bones
        vertices += unit(vertices - garment.bone_weights @ skeleton.rest) * (rng.uniform(0, 0.035, 3) * (1, 0.6, 1))
    vertices += ripples(rng, vertices, rng.uniform(0.06, 0.16)) * rng.uniform(0.001, 0.005)
    darkness = rng.uniform(0, 0.7) * (rng.random() < 0.2)
    return Mesh.of(skeleton.skin(vertices, garment.bone_weights), garment.faces, darkness), garment.shows_face


def _hair(rng: Generator, pack: Pack, shape: Shape, held_out: bool) -> list[Mesh]:
    darkness = rng.uniform(0.1, 0.55) if rng.random() < 0.8 else rng.uniform(0.55, 1)
    cloth = rng.uniform(0, 0.4)

    def styled(name: str) -> Mesh:
        garment = pack.garments[name]
        vertices = garment.fitted(shape.points) * (rng.choice((-1, 1)), 1, 1)
        vertices += unit(vertices - shape.skull_centre) * rng.uniform(0, 0.01)
        hair = headwear.askew(rng, shape, Mesh.of(vertices, garment.faces, darkness))
        return crumpled(rng, hair, rng.uniform(0.001, 0.006), rng.uniform(0.07, 0.2))

    def short(hat: bool = False) -> Mesh:
        return headwear.scalp(rng, pack, shape, cloth if hat else darkness, hat)

    styles: tuple[tuple[float, Callable[[], list[Mesh]]], ...] = (
        (0.27, lambda: [styled(rng.choice(_TRAINING_HAIR))]),
        (0.27, lambda: [short()]),
        (0.14, lambda: [short(), headwear.drape(rng, shape, darkness)]),
        (0.07, lambda: [short(), headwear.tied_hair(rng, shape, darkness)]),
        (0.06, lambda: [headwear.drape(rng, shape, cloth, hood=True)]),
        (0.04, lambda: [short(hat=True)]),
        (0.06, lambda: [short(hat=True), headwear.peak(rng, shape, cloth)]),
        (0.025, lambda: [short(), headwear.brimmed_hat(rng, shape, cloth)]),
        (0.015, lambda: [styled("short04"), styled(rng.choice(("fedora", "fedora_cocked")))]),
        (0.05, lambda: []),
    )
    if held_out:
        parts = [styled(rng.choice(HELD_OUT_HAIR))]
        if rng.random() < 0.2:  # hoods and hats stay as common as in training
            parts += styles[rng.choice((4, 6, 7))][1]()
    else:
        parts = styles[rng.choice(len(styles), p=[share for share, _ in styles])][1]()
    if parts and not held_out and rng.random() < 0.2:
        parts.append(headwear.fringe(rng, shape, darkness))
    if shape.adult and not shape.feminine and rng.random() < 0.3:
        parts.append(headwear.beard(rng, pack, shape, darkness * 0.7))
    return parts


def _accessories(rng: Generator, shape: Shape) -> list[Mesh]:
    chances = {headwear.glasses: 0.25, headwear.mask: 0.06, headwear.headphones: 0.06}
    return [make(rng, shape) for make, chance in chances.items() if rng.random() < chance]


def _carried(rng: Generator, shape: Shape, skeleton: Skeleton) -> list[Mesh]:
    """A collar, a rucksack, and cups or phones in the hands."""
    on_chest = [headwear.collar(rng, shape)] if rng.random() < 0.22 else []
    if rng.random() < 0.07:
        behind = skeleton.rest[skeleton.bones["spine01"]] + (0, -0.05, -0.13)
        on_chest.append(
            crumpled(rng, blob(behind, rng.uniform((0.12, 0.17, 0.07), (0.17, 0.27, 0.12)), 0.6, 0.6), 0.006, 0.15)
        )
    parts = [Mesh.of(skeleton.carry("spine01", mesh.vertices), mesh.faces) for mesh in on_chest]
    for side in "LR":
        if rng.random() < 0.2:
            cup = blob((0, 0, 0), (0.038, rng.uniform(0.04, 0.11), 0.038), 0.1, 1, rng.uniform(0, 0.5))
            phone = box((0, 0, 0), (0.036, 0.075, 0.005), rng.uniform(0, 1))
            grip = skeleton.joint(f"finger3-1.{side}") + rng.normal(0, 0.015, 3)
            parts.append((cup if rng.random() < 0.5 else phone).moved(turn(*rng.normal(0, (90, 25, 25))), grip))
    return parts
