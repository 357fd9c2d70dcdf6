"""Places cameras in a room and labels what they see."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from hough_pose.detection.proposal import Proposal
from hough_pose.geometry.camera import Camera
from hough_pose.geometry.rotations import about_axis, looking_at
from hough_pose_train.data.view import HEAD_LABEL, View
from hough_pose_train.synthesis.mesh import Mesh, turn
from hough_pose_train.synthesis.person import Person
from hough_pose_train.synthesis.render import render
from hough_pose_train.synthesis.room import Room
from hough_pose_train.synthesis.sensor import Sensor, sense

NEAREST, FARTHEST = 0.4, 4.5
_CLOSE_UP_REACH = 0.33  # metres to each side, a little more than the refine network's crop
_CLOSE_UP_DENSITY = 380  # pixels per metre: finer detail is lost in the crop anyway
_OUTLINE_DENSITY = 100


@dataclass(frozen=True)
class Shot:
    """A sensor at one place in a room."""

    room: Room
    meshes: list[Mesh]
    sensor: Sensor
    eye: np.ndarray
    axes: np.ndarray  # the optical frame's axes in the world, as columns

    @property
    def camera_from_world(self) -> np.ndarray:
        return np.column_stack([self.axes.T, -self.eye @ self.axes])

    def in_camera(self, points: np.ndarray) -> np.ndarray:
        return (points - self.eye) @ self.axes

    def turned(self, rotation: np.ndarray) -> Shot:
        return replace(self, axes=self.axes @ rotation)

    def capture(self, rng: Generator, camera: Camera) -> View:
        nearness, darkness = render(self.meshes, camera, self.camera_from_world)
        depth = sense(rng, self.sensor, nearness, darkness, camera.fx)
        labels = [self._label(person, camera, nearness, depth) for person in self.room.people]
        heads = np.array([label for label in labels if label], HEAD_LABEL)
        return View(depth, camera, heads, sensor=self.sensor.kind)

    def close_up(self, rng: Generator, point: np.ndarray, up: np.ndarray) -> View:
        """Just the pixels around a point of the world, at the sensor's resolution or in one of its coarser modes."""
        distance = float(np.linalg.norm(point - self.eye))
        focal = min(self.sensor.focal * rng.choice((1, 0.5, 0.25), p=(0.91, 0.07, 0.02)), _CLOSE_UP_DENSITY * distance)
        half = int(_CLOSE_UP_REACH * focal / distance) + 2
        aimed = self.turned(looking_at(self.in_camera(point)))
        camera = Camera(focal, focal, half + rng.random() - 0.5, half + rng.random() - 0.5, 2 * half + 1, 2 * half + 1)
        return replace(aimed.capture(rng, camera), focus=Proposal(aimed.in_camera(point), up @ aimed.axes))

    def _label(
        self, person: Person, camera: Camera, nearness: np.ndarray, depth: np.ndarray
    ) -> tuple[np.ndarray, ...] | None:
        middle = self.in_camera(person.middle)
        towards_axis = middle * (1 - np.array([1, 1, 0]) * 0.14 / max(np.hypot(*middle[:2]), 0.14))
        if middle[2] < 0.15 or not camera.contains(camera.project(towards_axis)):
            return None

        def is_seen(points: np.ndarray, slack: float) -> np.ndarray:
            """Two rows: in clear view, and also measured."""
            pixels = camera.project(points)
            inside = camera.contains(pixels)
            x, y = np.rint(pixels * inside[:, None]).astype(int).T
            clear = inside & (nearness[y, x] * (points[:, 2] - slack) < 1)
            return np.stack([clear, clear & (depth[y, x] > 0)])

        focal, towards = _OUTLINE_DENSITY * float(np.linalg.norm(middle)), looking_at(middle)
        portrait = Camera(focal, focal, 20, 20, 41, 41)
        alone, _ = render([person.head], portrait, self.turned(towards).camera_from_world)
        surface = portrait.rays(np.argwhere(alone > 0)[:, ::-1]) / alone[alone > 0, None] @ towards.T
        landmarks = self.in_camera(person.landmarks)
        slack = 0.008 + middle[2] / camera.fx
        shares = is_seen(surface, slack + 0.03).mean(1)
        return (
            self.axes.T @ person.rotation,
            self.in_camera(person.sellion),
            landmarks,
            is_seen(landmarks, slack)[0],
            *shares,
        )


def random_distance(rng: Generator) -> float:
    """Conversation distance is the most common, and the far end is not left short."""
    return float(
        rng.choice([rng.uniform(0.65, 1.3), NEAREST * (FARTHEST / NEAREST) ** rng.random(), rng.uniform(1.3, FARTHEST)])
    )


def random_shot(
    rng: Generator, room: Room, sensor: Sensor, target: np.ndarray, distance: float, facing: np.ndarray | None = None
) -> Shot:
    """An upright camera, between knee height and the ceiling, that looks at a target and favours its front."""
    azimuth = rng.uniform(-180, 180)
    if facing is not None and rng.random() < 0.6:
        azimuth = np.degrees(np.arctan2(facing[0], facing[2])) + rng.normal(0, 42)
    height = target[1] + distance * rng.normal(0.03, 0.25) if rng.random() < 0.75 else rng.uniform(0.4, 3)
    rise = (np.clip(height, 0.4, 3) - target[1]) / distance
    elevation = np.arcsin(rise) if -0.8 < rise < 1 else rng.uniform(0.2, 1) * np.sign(rise)
    axes = turn(azimuth, -np.degrees(elevation)) @ about_axis(0, np.pi)
    eye = target - distance * axes[:, 2]
    return Shot(room, room.meshes_seen_from(rng, eye), sensor, eye, axes)
