"""Identity and steadiness on rendered sequences of people unseen in training."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from hough_pose import Camera, Estimator, Frame, Tracker
from hough_pose_train.evaluation.recordings import Figures
from hough_pose_train.synthesis.mesh import box, turn
from hough_pose_train.synthesis.pack import Pack
from hough_pose_train.synthesis.person import Person, random_person
from hough_pose_train.synthesis.room import Room
from hough_pose_train.synthesis.sensor import Sensor
from hough_pose_train.synthesis.shots import Shot

_CAMERA = Camera(525, 525, 319.5, 239.5, 640, 480)
_KINECT = Sensor("structured_light", 575, 0.075, 0.04, 3.0)
_EYE = np.array([0, 1.5, 0])
_LANES = (1.3, 1.8, 2.3, 2.8)  # metres from the camera
_CROSSING_FRAMES, _STILL_FRAMES, _SETTLING_FRAMES = 75, 75, 15


def _frame(rng: Generator, people: Sequence[Person], number: int) -> Frame:
    walls = [box((0, 1.4, -1), (3.5, 1.4, 3))]
    meshes = walls + [mesh for person in people for mesh in (person.head, person.body)]
    view = Shot(Room([], walls), meshes, _KINECT, _EYE, turn(0, 180)).capture(rng, _CAMERA)
    return Frame(view.depth, _CAMERA, stamp=number / 30)


def _placed(person: Person, yaw: float, middle: Sequence[float]) -> Person:
    return person.moved(turn(yaw), middle - turn(yaw) @ person.middle)


def id_switches(estimator: Estimator, pack: Pack, seed: int) -> tuple[int, int]:
    """Four people walk across the view and pass before each other. Gives the switches and the heads found."""
    rng, tracker = np.random.default_rng([1, seed]), Tracker(estimator)
    people = [random_person(rng, pack, "standing", held_out=True, look=rng.normal(0, 10, 3)) for _ in _LANES]
    speeds, heights = rng.uniform(0.5, 1.1, 4) * (1, -1, 1, -1), rng.uniform(1.5, 1.7, 4)
    meetings, switches, found = rng.uniform(1.0, 1.5, 4), 0, 0
    ids: dict[np.intp, str] = {}
    for number in range(_CROSSING_FRAMES):
        places = np.column_stack([speeds * (number / 30 - meetings), heights, np.negative(_LANES)])
        walkers = [_placed(one, 70 * np.sign(v), at) for one, v, at in zip(people, speeds, places, strict=True)]
        for head in tracker.update(_frame(rng, walkers, number)):
            gaps = np.linalg.norm((places - _EYE) @ turn(0, 180) - head.middle, axis=1)
            if gaps.min() < 0.15:
                switches, found = switches + (ids.get(gaps.argmin(), head.id) != head.id), found + 1
                ids[gaps.argmin()] = head.id
    return switches, found


def jitter(estimator: Estimator, pack: Pack, seed: int) -> tuple[float, float]:
    """The RMS degrees and millimetres by which a still head at 1 m strays from its mean, under fresh sensor noise."""
    rng, tracker = np.random.default_rng([2, seed]), Tracker(estimator)
    person = _placed(random_person(rng, pack, "standing", held_out=True, look=rng.normal(0, 12, 3)), 0, (0, 1.5, -1.07))
    heads = [head for number in range(_STILL_FRAMES) for head in tracker.update(_frame(rng, [person], number))[:1]]
    if len(heads) < _STILL_FRAMES:
        return np.inf, np.inf
    rotations = Rotation.from_matrix([head.rotation for head in heads[_SETTLING_FRAMES:]])
    angles, places = (
        (rotations * rotations.mean().inv()).magnitude(),
        [head.position for head in heads[_SETTLING_FRAMES:]],
    )
    return float(np.degrees(np.sqrt((angles**2).mean()))), float(1000 * np.sqrt(np.var(places, 0).sum()))


def tracking_figures(estimator: Estimator, pack: Pack, sequences: int) -> Figures:
    switches, found = np.sum([id_switches(estimator, pack, seed) for seed in range(sequences)], 0).tolist()
    degrees, millimetres = np.median([jitter(estimator, pack, seed) for seed in range(sequences)], 0)
    return {
        "sequences": sequences,
        "crossing_heads_found": found,
        "id_switches": switches,
        "median_jitter_deg": degrees,
        "median_jitter_mm": millimetres,
    }
