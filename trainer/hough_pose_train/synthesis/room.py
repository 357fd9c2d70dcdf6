"""Arranges people and furniture on a floor at y = 0."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from hough_pose_train.synthesis import furniture
from hough_pose_train.synthesis.mesh import Mesh, box, turn
from hough_pose_train.synthesis.pack import Pack
from hough_pose_train.synthesis.person import Person, random_person
from hough_pose_train.synthesis.skeleton import Posture

_POSTURES: tuple[Posture, ...] = ("standing", "seated", "lying")


@dataclass
class Room:
    people: list[Person] = field(default_factory=list)
    things: list[Mesh] = field(default_factory=list)

    def has_space_for(self, mesh: Mesh) -> bool:
        """Whether it keeps out of every head."""
        near = [person.middle for person in self.people if mesh.distance_to(person.middle) < 0.1]
        return all(np.linalg.norm(mesh.vertices - middle, axis=1).min() > 0.09 for middle in near)

    def meshes_seen_from(self, rng: Generator, eye: np.ndarray) -> list[Mesh]:
        """Everything that the camera is not inside of, within walls that enclose it too."""
        bodies = [mesh for person in self.people for mesh in (person.head, person.body)]
        corners = np.vstack([eye, *(mesh.bounds for mesh in bodies or self.things)])
        low, high = corners.min(0) - 0.02 - rng.exponential(1.2, 3), corners.max(0) + 0.02 + rng.exponential(1.2, 3)
        low[1], high[1] = 0, max(rng.uniform(2.4, 3.2), eye[1] + 0.1)
        walls = box((low + high) / 2, (high - low) / 2)
        return [*bodies, *(thing for thing in self.things if thing.distance_to(eye) > 0.15), walls]


def random_room(rng: Generator, pack: Pack, held_out: bool = False) -> Room:
    room = Room()
    count = rng.choice((1, 2, 3, 4, 7), p=(0.2, 0.3, 0.25, 0.2, 0.05))
    spread, heading = rng.uniform(0.3, 0.6) * count**0.5, rng.uniform(0, 360)
    surroundings = []
    for _ in range(count):
        person, props = _person_with_props(rng, pack, held_out)
        for _ in range(10):
            place = turn(rng.normal(heading, 70)), rng.normal(0, spread, 3) * (1, 0, 1)
            placed = person.moved(*place)
            gaps = [(other.hips - placed.hips, other.middle - placed.middle) for other in room.people]
            if all(np.hypot(hips[0], hips[2]) > 0.42 and np.linalg.norm(heads) > 0.27 for hips, heads in gaps):
                room.people.append(placed)
                surroundings += [prop.moved(*place) for prop in props]
                break
    for _ in range(rng.integers(3, 16)):
        thing = furniture.random_furniture(rng, held_out)
        placed_thing = thing.moved(turn(rng.uniform(0, 360)), rng.normal(0, 1.5, 3) * (1, 0, 1))
        if all(placed_thing.distance_to(person.hips) > 0.15 for person in room.people):
            surroundings.append(placed_thing)
    room.things = [thing for thing in surroundings if room.has_space_for(thing)]
    return room


def _person_with_props(rng: Generator, pack: Pack, held_out: bool) -> tuple[Person, list[Mesh]]:
    """A person on the floor, a seat or a bed at the origin, and the furniture that goes with that."""
    posture = _POSTURES[rng.choice(3, p=(0.5, 0.44, 0.06))]
    person = random_person(rng, pack, posture, held_out)
    if posture == "lying":
        person = person.moved(turn(0, -90 + rng.exponential(6)) @ turn(float(rng.choice((0, 0, -80, 80)))))
        top = rng.uniform(0.35, 0.7)
        return person.moved(turn(), (0, top + 0.11, 0)), [furniture.bed(rng, top)]
    if posture == "standing":
        person = person.moved(turn(), (0, -person.body.bounds[0, 1], 0))
        props = []
    else:
        person = person.moved(turn(), (0, 0.54, -0.1))
        props = [furniture.chair(rng) if rng.random() < 0.75 else furniture.sofa(rng)]
    if rng.random() < (0.6 if posture == "seated" else 0.15):
        props.append(
            furniture.table(rng, furniture.small_things(held_out)).moved(turn(), (rng.normal(0, 0.2), 0, 0.75))
        )
        for x in rng.normal(0, 0.4, rng.integers(0, 4)):
            props.append(furniture.monitor(rng).moved(turn(rng.normal(180, 25)), (x, 0.75, rng.uniform(0.5, 0.9))))
    return person, props
