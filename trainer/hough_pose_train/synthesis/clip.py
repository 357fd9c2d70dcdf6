"""A short clip of two people who turn their heads: the sample that the demo and the tests use."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
from PIL import Image

from hough_pose.geometry.camera import Camera
from hough_pose.sources.images import CAMERA_FILE
from hough_pose_train.synthesis import furniture
from hough_pose_train.synthesis.mesh import box, turn
from hough_pose_train.synthesis.pack import Pack
from hough_pose_train.synthesis.person import random_person
from hough_pose_train.synthesis.room import Room
from hough_pose_train.synthesis.sensor import Sensor
from hough_pose_train.synthesis.shots import Shot

_FRAME_COUNT = 40
_CAMERA = Camera(525, 525, 239.5, 179.5, 480, 360)
_SENSOR = Sensor("structured_light", 575, 0.075, 0.04, 3.0)
_EYE = np.array([0, 1.5, 0])
_PLACES = ((-0.17, 1.52, -0.9), (0.3, 1.58, -1.3))  # of each head


def write_sample(pack_path: Path, folder: Path, seed: int) -> None:
    """Writes depth images, camera.json, and heads.json with each frame's true face frames, the nearer one first."""
    pack, rng = Pack(pack_path), np.random.default_rng(seed)
    things = [
        box((0, 1.4, -1), (2, 1.4, 2)),
        furniture.lamp(rng, 1.75).moved(turn(), (0.15, 0, -2.5)),
        furniture.shelves(rng, furniture.small_things(held_out=False)).moved(turn(), (-1, 0.1, -2.7)),
    ]
    folder.mkdir()
    truth = {}
    for number in range(_FRAME_COUNT):
        people = []
        for index, place in enumerate(_PLACES):
            phase = 2 * np.pi * number / _FRAME_COUNT + 2 * index
            look = np.array([35 * np.sin(phase), 10 * np.sin(2 * phase), 8 * np.cos(phase)])
            person = random_person(np.random.default_rng([seed, index]), pack, "standing", look=look)
            people.append(person.moved(turn(), place - person.middle + (0.025 * np.cos(phase), 0, 0)))
        meshes = things + [mesh for person in people for mesh in (person.head, person.body)]
        view = Shot(Room(people, things), meshes, _SENSOR, _EYE, turn(0, 180)).capture(
            np.random.default_rng(seed), _CAMERA
        )
        Image.fromarray(view.depth).save(folder / f"{number:03d}_depth.png", optimize=True)
        truth[f"{number:03d}"] = [
            {key: head[key].astype(float).round(5).tolist() for key in ("position", "rotation")} for head in view.heads
        ]
    (folder / CAMERA_FILE).write_text(json.dumps({"depth": asdict(_CAMERA)}, indent=2) + "\n")
    (folder / "heads.json").write_text(json.dumps(truth) + "\n")
