"""Poses the rig: posture, head, arms and hands."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_matrix
from scipy.spatial.transform import Rotation

from hough_pose_train.synthesis.mesh import turn, unit
from hough_pose_train.synthesis.pack import Pack
from hough_pose_train.synthesis.shape import Shape

Posture = Literal["standing", "seated", "lying"]


class Skeleton:
    """Each bone turns about its joint at rest, in the axes of the rest pose."""

    def __init__(self, pack: Pack, shape: Shape) -> None:
        self.bones, self._parents = pack.bones, pack.bone_parents
        self.rest = shape.points[pack.vertex_count :].astype(float)
        self.local = np.tile(np.eye(3), (len(self.rest), 1, 1))
        self.rotations, self.joints = self.local.copy(), self.rest.copy()

    def bend(self, shares: dict[str, float], rotation: np.ndarray) -> None:
        parts = np.outer(list(shares.values()), Rotation.from_matrix(rotation).as_rotvec())
        self.local[[self.bones[name] for name in shares]] = Rotation.from_rotvec(parts).as_matrix()

    def solve(self) -> None:
        for bone, parent in enumerate(self._parents):
            if parent >= 0:
                self.rotations[bone] = self.rotations[parent] @ self.local[bone]
                self.joints[bone] = self.joints[parent] + self.rotations[parent] @ (self.rest[bone] - self.rest[parent])

    def joint(self, name: str) -> np.ndarray:
        return self.joints[self.bones[name]]

    def carry(self, name: str, points: np.ndarray) -> np.ndarray:
        """Where points at rest go when they are fixed to a bone."""
        bone = self.bones[name]
        return (points - self.rest[bone]) @ self.rotations[bone].T + self.joints[bone]

    def skin(self, vertices: np.ndarray, bone_weights: csr_matrix) -> np.ndarray:
        shifts = self.joints - np.einsum("bij,bj->bi", self.rotations, self.rest)
        blended = bone_weights @ np.dstack([self.rotations, shifts]).reshape(-1, 12).astype(np.float32)
        blended = blended.reshape(-1, 3, 4)
        return np.einsum("vij,vj->vi", blended[..., :3], vertices) + blended[..., 3]

    def reach(self, side: str, target: np.ndarray, elbow_towards: np.ndarray) -> None:
        """Brings a wrist as near to a target as the arm allows."""
        shoulder, elbow, wrist = (self.bones[f"{name}.{side}"] for name in ("upperarm01", "lowerarm01", "wrist"))
        upper, lower = self.rest[elbow] - self.rest[shoulder], self.rest[wrist] - self.rest[elbow]
        upper_length, lower_length = np.linalg.norm([upper, lower], axis=1)
        line = target - self.joints[shoulder]
        span = np.clip(np.linalg.norm(line) / (upper_length + lower_length), 0.33, 0.99) * (upper_length + lower_length)
        line = unit(line)
        along = (upper_length**2 - lower_length**2 + span**2) / (2 * span)
        outwards = unit(elbow_towards - line * (elbow_towards @ line))
        new_upper = line * along + outwards * np.sqrt(max(upper_length**2 - along**2, 1e-6))
        new_lower = line * span - new_upper
        normal, new_normal = unit(np.cross(upper, lower)), unit(np.cross(new_upper, new_lower))
        upper_turn = _axes(new_upper, new_normal) @ _axes(upper, normal).T
        self.local[shoulder] = self.rotations[self._parents[shoulder]].T @ upper_turn
        self.local[elbow] = upper_turn.T @ _axes(new_lower, new_normal) @ _axes(lower, normal).T


def _axes(along: np.ndarray, normal: np.ndarray) -> np.ndarray:
    return np.column_stack([unit(along), normal, np.cross(unit(along), normal)])


def random_pose(rng: Generator, pack: Pack, shape: Shape, posture: Posture, look: np.ndarray | None = None) -> Skeleton:
    """`look` sets the yaw, pitch and roll of the head on the shoulders, in degrees."""
    skeleton = Skeleton(pack, shape)
    lying = posture == "lying"
    lean = rng.normal(0, 4) if lying else rng.uniform(15, 55) if rng.random() < 0.18 else rng.normal(3, 9)
    spine = dict.fromkeys(("spine04", "spine03", "spine02", "spine01"), 0.25)
    skeleton.bend(spine, turn(rng.normal(0, 12), lean, rng.normal(0, 7)))
    drawn = np.clip(rng.normal(0, (32, 19, 12)), (-80, -55, -42), (80, 55, 42))
    yaw, pitch, roll = drawn if look is None else look
    skeleton.bend({"neck02": 0.25, "neck03": 0.25, "head": 0.5}, turn(yaw, pitch - lean / 2, roll))
    skeleton.local[pack.bones["neck01"]] = turn(0, rng.normal(3, 8), rng.normal(0, 3))
    stride = rng.normal(0, 14) * (posture == "standing")
    for side, sign in (("L", 1), ("R", -1)):
        hip, knee = rng.normal((-85, 85), (6, 15)) if posture == "seated" else (sign * stride, rng.exponential(8))
        skeleton.local[pack.bones[f"upperleg01.{side}"]] = turn(sign * rng.normal(3, 7), hip, -sign * rng.uniform(0, 6))
        skeleton.local[pack.bones[f"lowerleg01.{side}"]] = turn(0, knee)
        skeleton.local[pack.bones[f"clavicle.{side}"]] = turn(rng.normal(0, 7), 0, sign * rng.normal(3, 7))
    skeleton.solve()
    for side, sign in (("L", 1), ("R", -1)):
        _pose_arm(rng, skeleton, shape, side, np.array([sign, 1, 1]))
    skeleton.solve()
    return skeleton


def _pose_arm(rng: Generator, skeleton: Skeleton, shape: Shape, side: str, mirror: np.ndarray) -> None:
    shoulder = skeleton.joint(f"upperarm01.{side}")
    activity = rng.choice(("at the face", "raised", "forward", "hanging"), p=(0.11, 0.06, 0.33, 0.5))
    if activity == "at the face":
        target = skeleton.carry("head", shape.sellion + mirror * rng.uniform((0, -0.21, -0.05), (0.14, -0.07, 0.14)))
    elif activity == "raised":
        target = shoulder + mirror * rng.uniform((0, -0.1, -0.05), (0.4, 0.5, 0.4))
    elif activity == "forward":
        target = shoulder + mirror * rng.uniform((-0.25, -0.35, 0.15), (0.15, -0.05, 0.5))
    else:
        target = shoulder + mirror * rng.uniform((0.03, -0.55, -0.1), (0.14, -0.42, 0.15))
    skeleton.reach(side, target, mirror * (rng.uniform(0.2, 1), -1, -0.6 if activity == "hanging" else 0.1))

    bones, rest = skeleton.bones, skeleton.rest
    forearm = unit(rest[bones[f"wrist.{side}"]] - rest[bones[f"lowerarm01.{side}"]])
    knuckles = unit(rest[bones[f"finger5-1.{side}"]] - rest[bones[f"finger2-1.{side}"]]) * mirror[0]
    turns = [forearm * rng.normal(0, 0.6), rng.normal(0, 0.25, 3), knuckles * 1.3 * rng.random() ** 1.5]
    twist, flex, curl = Rotation.from_rotvec(turns).as_matrix()
    skeleton.local[bones[f"lowerarm02.{side}"]], skeleton.local[bones[f"wrist.{side}"]] = twist, flex
    skeleton.local[[bones[f"finger{finger}-{k}.{side}"] for finger in range(2, 6) for k in (1, 2, 3)]] = curl
