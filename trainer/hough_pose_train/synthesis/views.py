"""Which views of a room go into a training set and into a test set."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from hough_pose import Camera
from hough_pose.detection.depth import DepthDetector
from hough_pose.detection.detector import CameraImage
from hough_pose.detection.proposal import Proposal
from hough_pose.geometry.rotations import about_axis, looking_at, rigid
from hough_pose_train.data.view import SAME_HEAD, View, middles
from hough_pose_train.synthesis.room import Room
from hough_pose_train.synthesis.sensor import SENSOR_KINDS, Sensor, random_sensor
from hough_pose_train.synthesis.shots import FARTHEST, NEAREST, Shot, random_distance, random_shot

_TILE = Camera(300, 300, 95.5, 95.5, 192, 192)
_CLOSE_UPS_PER_PERSON, _TILES_PER_ROOM, _NEGATIVES_PER_TILE = 4, 5, 3
_LEAST_VISIBLE = 0.25
_NEGATIVE_CLEARANCE = 0.13
# Strong barrel distortion, as on wide time-of-flight cameras.
_WIDE_LENS = (5.2, 3.4, 5e-5, -4e-5, 0.17, 5.53, 5.1, 0.92)


def _any_sensor(rng: Generator) -> Sensor:
    return random_sensor(rng, SENSOR_KINDS[rng.choice(3, p=(0.45, 0.3, 0.25))])


def _off_centre(rng: Generator, shot: Shot, camera: Camera, reach: float) -> Shot:
    """Turns the camera so that its target lands anywhere within `reach` times the image."""
    pixel = (0.5 + reach * rng.uniform(-0.5, 0.5, 2)) * (camera.width, camera.height)
    roll = rng.uniform(-np.pi, np.pi) if rng.random() < 0.1 else rng.normal(0, 0.1)
    return shot.turned(about_axis(2, roll) @ looking_at(camera.rays(pixel)).T)


def _point_on_something(rng: Generator, room: Room) -> np.ndarray:
    meshes = room.things + [person.body for person in room.people]
    vertices = meshes[rng.integers(len(meshes))].vertices
    candidates = vertices[rng.integers(len(vertices), size=3)]
    return candidates[candidates[:, 1].argmax()].astype(float)


def _is_clear_of_heads(room: Room, point: np.ndarray) -> bool:
    return all(np.linalg.norm(person.middle - point) > _NEGATIVE_CLEARANCE for person in room.people)


def training_views(rng: Generator, room: Room, miner: DepthDetector | None) -> Iterator[View]:
    """Tiles for the search network, and close-ups of heads and negatives for the refine network.

    With a miner, the negatives are its own mistakes; without one they are random spots on things.
    """
    for person in room.people * _CLOSE_UPS_PER_PERSON:
        shot = random_shot(rng, room, _any_sensor(rng), person.middle, random_distance(rng), person.rotation[:, 0])
        view = shot.turned(about_axis(2, rng.normal(0, 0.15))).close_up(rng, person.middle, person.rotation[:, 2])
        if view.heads["measured"][np.linalg.norm(middles(view.heads)[:, :2], axis=1).argmin()] > _LEAST_VISIBLE:
            yield _as_found(rng, miner, view) if miner else view

    for _ in range(_TILES_PER_ROOM):
        person, at_person = room.people[rng.integers(len(room.people))], rng.random() < 0.6
        target, facing = (person.middle, person.rotation[:, 0]) if at_person else (_point_on_something(rng, room), None)
        distance = rng.uniform(NEAREST, FARTHEST) if rng.random() < 0.5 else random_distance(rng)
        stage = room if at_person or rng.random() < 0.5 or not room.things else replace(room, people=[])
        shot = _off_centre(rng, random_shot(rng, stage, _any_sensor(rng), target, distance, facing), _TILE, 0.95)
        tile = shot.capture(rng, _TILE)
        yield tile
        if miner:
            negatives = [suspect.moved(rigid(shot.axes, shot.eye)) for suspect in _suspects(rng, miner, tile)]
        else:
            negatives = [] if at_person else [Proposal(target + rng.normal(0, 0.03, 3), rng.normal((0, 0.6, 0), 0.5))]
        for negative in [negative for negative in negatives if _is_clear_of_heads(stage, negative.skull_centre)][
            :_NEGATIVES_PER_TILE
        ]:
            if np.linalg.norm(negative.skull_centre - shot.eye) > NEAREST * 0.7:
                yield shot.close_up(rng, negative.skull_centre, negative.up)


def _as_found(rng: Generator, miner: DepthDetector, view: View) -> View:
    """Focused where a model puts the head. A start made from the label gives away part of the answer."""
    assert view.focus is not None
    image, middle = CameraImage(view.depth, view.camera), view.focus.skull_centre
    starts = [one for one in miner.search(image) if np.linalg.norm(one.skull_centre - middle) < SAME_HEAD][:1]
    if starts and rng.random() < 0.35:
        starts = [miner.refine(image, starts).proposals()[0]]
    return (
        replace(view, focus=starts[0])
        if starts and np.linalg.norm(starts[0].skull_centre - middle) < SAME_HEAD
        else view
    )


def _suspects(rng: Generator, miner: DepthDetector, view: View) -> list[Proposal]:
    """What a model takes for heads, the most convincing first, as its search or its refinement placed them."""
    image = CameraImage(view.depth, view.camera)
    found = miner.refine(image, proposals := miner.search(image))
    refined, scores = found.proposals(), found.score
    return [
        refined[row] if scores[row] > 0.1 and rng.random() < 0.6 else proposals[row]
        for row in np.argsort(-found.logit)
        if scores[row] > 0.001 or rng.random() < 0.3
    ]


def evaluation_view(rng: Generator, room: Room, kind: str) -> View:
    """A whole frame from one kind of sensor, with one of the room's people between 0.4 and 4 m away."""
    sensor = random_sensor(rng, kind)
    width, height = (1280, 720) if sensor.focal > 610 else (848, 480) if kind == "active_stereo" else (640, 480)
    distortion: tuple[float, ...] = ()
    if kind == "time_of_flight":
        width, height = (512, 424) if sensor.focal < 430 else (640, 576)
        distortion = _WIDE_LENS if rng.random() < 0.5 else (0.09, -0.27, 0, 0, 0.1)
    camera = Camera(sensor.focal, sensor.focal, (width - 1) / 2, (height - 1) / 2, width, height, distortion)
    person = room.people[rng.integers(len(room.people))]
    shot = random_shot(rng, room, sensor, person.middle, rng.uniform(NEAREST, 4), person.rotation[:, 0])
    return _off_centre(rng, shot, camera, 0.8).capture(rng, camera)
