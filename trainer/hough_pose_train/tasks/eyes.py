"""Examples and losses for the eye network."""

from __future__ import annotations

import math

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor

from hough_pose.geometry import eye
from hough_pose.geometry.color_crop import levelled
from hough_pose.geometry.eye import CORNERS, HEIGHT, IRIS, WIDTH
from hough_pose.geometry.resample import as_grey, as_rgb
from hough_pose_train.data import eye_shards
from hough_pose_train.data.pictures import Pictures
from hough_pose_train.synthesis.eye import any_gaze, rendered
from hough_pose_train.tasks.eye_covers import add_cover, add_glasses, add_sunglasses
from hough_pose_train.tasks.photometry import blurred, compressed, dotted, relit, shaded
from hough_pose_train.tasks.task import Example, binary_loss, length, weighted_mean

_SHARES = {"open": 22, "exact": 20, "rendered": 25, "shut": 11, "closed": 12, "sunglasses": 4, "no eye": 6}
_KINDS = [kind for kind, share in _SHARES.items() for _ in range(share)]
_OPENNESS = (0.001, 0.0035, 0.0055, 0.008), (0.0, 0.5, 0.85, 1.0)  # by metres between the lids; 3.5 mm shows a pupil
_TEACHER_SHARES = np.array([0.2, 0.5])  # across and down; MediaPipe's iris is surer across
_TEACHER_LEAN = np.array([0, 0.026])  # its median answer for portraits
_FACING_SPREAD = 0.04  # of the colour networks' answers
_MIDDLE = np.array([WIDTH - 1, HEIGHT - 1]) / 2


def real_gaze(label: np.void) -> np.ndarray:
    """From the labelled iris and the eyeball, and partly from the gaze teacher."""
    points = label["points"] * eye_shards.PITCH
    eyeball = points[CORNERS].mean(0) + eye.EYEBALL_OFFSET - label["facing"] * eye.CORNERS_ARM
    gaze = (points[IRIS] - eyeball) / eye.IRIS_ARM
    return gaze + (label["gaze"] - _TEACHER_LEAN - gaze) * _TEACHER_SHARES


class EyeTask:
    draws_from = r".*_(eyes|close_ups)"

    def example(self, rng: Generator, data: Pictures) -> Example:
        kind = _KINDS[rng.integers(len(_KINDS))]
        is_rendered = kind in ("rendered", "shut")
        image, label = data.eyes.draw(rng, "frontal" if is_rendered else "open" if kind == "no eye" else kind)
        points, facing = label["points"], label["facing"]
        gaze = any_gaze(rng, facing) if is_rendered else real_gaze(label)
        if is_rendered:
            closure = min(rng.uniform(0.45, 1.6), 1) if kind == "shut" else max(rng.uniform(-2, 0.5), 0)
            image, points = rendered(rng, image, points, facing, gaze, closure)
        gap = float(eye_shards.lid_gap(points))
        openness = np.interp(min(gap, 0.0013) if kind == "closed" else gap, *_OPENNESS)

        roll, step = rng.normal(0, 0.08), eye.PITCH / eye_shards.PITCH * math.exp(rng.normal(0, 0.08))
        turn = np.array([[math.cos(roll), -math.sin(roll)], [math.sin(roll), math.cos(roll)]])
        middle = eye_shards.MIDDLE + rng.normal(0, 1.8 if rng.random() < 0.8 else 4, 2)
        matrix = np.column_stack([turn * step, middle - turn @ _MIDDLE * step])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        image = cv2.warpAffine(image, matrix, (WIDTH, HEIGHT), None, flags, cv2.BORDER_REPLICATE)
        points = (points - middle) @ turn / step

        seen = 0.0 if kind in ("sunglasses", "no eye") else self._covered(rng, image, data, points[IRIS] + _MIDDLE)
        image = self._no_eye(rng, image, data) if kind == "no eye" else image
        trust = 1.0 if is_rendered else 1 / (1 + (label["doubt"] / 0.0012) ** 2)
        weights = np.r_[[0.5] * IRIS, 4 * trust * (openness > 0.5)] * (seen == 1)
        return {
            "image": levelled(self._degraded(rng, image)),
            "facing": facing @ turn + rng.normal(0, _FACING_SPREAD, 2),
            "true_points": points * eye.PITCH,
            "point_weights": weights,
            "true_gaze": gaze @ turn,
            "gaze_weight": weights[IRIS] / 4,
            "true_seen": np.array(seen),
            "true_openness": np.array(openness if seen == 1 else np.nan),
        }

    def _covered(self, rng: Generator, image: np.ndarray, data: Pictures, iris: np.ndarray) -> float:
        """Whether the eye is still seen, or NaN if the iris is partly hidden."""
        if (kind := rng.random()) < 0.13:
            add_glasses(rng, image)
        elif kind < 0.155:
            add_sunglasses(rng, image, data)
            return 0.0
        elif kind < 0.23:
            beyond = add_cover(rng, image, data, iris)
            return 1.0 if beyond < -5 else 0.0 if beyond > 3 else math.nan
        return 1.0

    def _no_eye(self, rng: Generator, image: np.ndarray, data: Pictures) -> np.ndarray:
        """Some other part of a photo, such as hair, a hand or a cheek."""
        if not data.has_close_ups:
            return np.full_like(image, cv2.mean(image)[:3])
        picture = data.close_up(rng)
        face = picture.faces[0]
        across, down = rng.uniform((-0.7, -0.7), (0.7, 0.7))
        is_on_face = face["presence"] and abs(across) < 0.45 and -0.35 < down < 0.45  # a mouth is too like an eye
        place = face["face_centre"] + face["size"] * np.array([across, down - 0.8 * is_on_face])
        size = np.maximum(np.array([WIDTH, HEIGHT]) * face["size"] / 180, 2).astype(int).tolist()
        return cv2.resize(as_rgb(cv2.getRectSubPix(picture.image, size, place.tolist())), (WIDTH, HEIGHT))

    def _degraded(self, rng: Generator, image: np.ndarray) -> np.ndarray:
        if rng.random() < 0.2:
            image = shaded(rng, image, 0.25)
        grain = rng.uniform(1.1, 2.7) if (softness := rng.random()) < 0.3 else 1.0
        image = cv2.resize(image, (round(WIDTH / grain), round(HEIGHT / grain)), interpolation=cv2.INTER_AREA)
        image = relit(rng, blurred(rng, image, 3.5) if softness > 0.88 else image)
        if (kind := rng.random()) < 0.15:
            image = as_grey(image) if kind > 0.05 else np.ascontiguousarray(image[..., 0])
            image = dotted(rng, image) if kind < 0.01 else image
        if rng.random() < 0.1:
            image = compressed(rng, image)
        return as_rgb(cv2.resize(image, (WIDTH, HEIGHT)))

    def losses(self, outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        points, weights, has_gaze = batch["true_points"], batch["point_weights"], batch["gaze_weight"]
        errors = length((outputs["points"] - points) * 1000)
        vote_errors = (outputs["point_votes"] - points.mT[..., None]).abs().sum(1) * 1000
        gaze_errors = length(outputs["gaze"] - batch["true_gaze"])
        expected = outputs["gaze_error"]
        return {
            "points": weighted_mean((errors + 0.3).sqrt(), weights) * 4,
            "point_votes": weighted_mean((vote_errors * outputs["point_weights"]).sum(2), weights) * 0.15,
            "gaze": weighted_mean(gaze_errors, has_gaze) * 6,
            "gaze_error": weighted_mean(gaze_errors.detach() / expected + expected.log(), has_gaze > 0) * 0.2,
            "seen": binary_loss(outputs["seen_logit"], batch["true_seen"]),
            "openness": binary_loss(outputs["openness_logit"], batch["true_openness"]) * 2,
        }
