"""What every detector of faces in a colour or grey image shares: its crops, and what a pass's outputs mean."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hough_pose.backends.runner import Runner
from hough_pose.detection.color_search import Spot
from hough_pose.detection.detections import IMAGE_POINTS, Detections
from hough_pose.detection.detector import CameraImage, SearchOptions
from hough_pose.detection.proposal import Proposal
from hough_pose.detection.two_stage import Pass, TwoStageDetector, log_ratio
from hough_pose.geometry.color_crop import RANGE_UNIT, ColorCrop
from hough_pose.geometry.crop import unmirror
from hough_pose.geometry.face import FACE_CENTRE, FACE_HEIGHT, JAW, LANDMARK_COUNT, NEAREST_TO_LFW
from hough_pose.geometry.resample import as_grey, halved
from hough_pose.geometry.rotations import looking_at, turned_covariance
from hough_pose.models.tuning import ColorTuning

_SIZE_SPREAD = 0.06  # how much faces differ in size, which one camera takes for distance
_ROLL_ARM = 0.07  # metres by which a radian of roll moves the face's features
_QUICK_PIXELS = 960 * 600  # a search that is not thorough halves the image down to this
_NO_FACE_LOGIT = -8.0
_DEPTHS_FROM = np.r_[:LANDMARK_COUNT, NEAREST_TO_LFW]  # the landmark that lends each point its depth
_ORIGIN = np.zeros(3)


def on_one_ray(first: np.ndarray, second: np.ndarray, within: float = 0.08) -> np.ndarray:
    """Whether two places could be one face to a camera at the origin, which is poor at range.

    With a row for each of `first` and a column for each of `second`. `within` is metres across the ray.
    """
    squares, other_squares = (first * first).sum(1)[:, None], (second * second).sum(1)
    near, far = np.minimum(squares, other_squares), np.maximum(squares, other_squares)
    return (near * far - (first @ second.T) ** 2 < within**2 * far) & (far < 1.8**2 * near)


class ColorDetector(TwoStageDetector):
    def __init__(self, search: Runner, refine: Runner, **settings: Any) -> None:
        self._search, self._tuning = search, ColorTuning(**settings)
        super().__init__(refine, self._tuning, self._search_logit(0))

    def _search_logit(self, share: float) -> float:
        return log_ratio(share, self._tuning.least_share, math.exp(-self._tuning.prior))

    def _grey(self, image: CameraImage, options: SearchOptions) -> tuple[np.ndarray, int]:
        """What is searched, and how many of the image's pixels one of its own spans."""
        grey, factor = as_grey(image.pixels), 1
        while not options.is_thorough and grey.size > _QUICK_PIXELS:
            grey, factor = halved(grey, 1), factor * 2
        return grey, factor

    def _proposal(self, image: CameraImage, spot: Spot, factor: int, prior: float = 0.0) -> Proposal:
        reach = spot.up * (spot.size / 2 / max(math.hypot(*spot.up), 1e-6))
        rays = image.camera.rays((np.array([spot.face_centre - reach, spot.face_centre + reach]) + 0.5) * factor - 0.5)
        chin, hairline = rays / np.linalg.norm(rays, axis=1, keepdims=True)
        place = (chin + hairline) / 2 * FACE_HEIGHT / max(math.dist(chin, hairline), 1e-4)
        return Proposal(place, hairline - chin, self._search_logit(spot.share) + prior)

    def _is_same_head(self, places: np.ndarray, known: Detections) -> np.ndarray:
        return on_one_ray(places, known.face_centre)

    def _pass(
        self,
        network: Runner,
        image: CameraImage,
        proposals: Sequence[Proposal],
        mirrored: Sequence[bool],
        is_tracked: bool,
    ) -> Pass:
        tuning = self._tuning
        crops = [
            ColorCrop.around(one.skull_centre + one.to_face, one.up, flip)
            for one, flip in zip(proposals, mirrored, strict=True)
        ]
        outputs = network(
            image=np.array([crop.sample_color(*image, int(tuning.crop_side), tuning.crop_pitch) for crop in crops])
        )
        unmirror(outputs, mirrored)
        found = _decoded(outputs, crops)
        found.search_logit = [one.search_logit for one in proposals]
        is_vague = found.covariance[:, 3:, 3:].trace(0, 1, 2) > math.radians(tuning.most_error_deg) ** 2
        found.refine_logit -= tuning.disagreement * is_vague
        turn, off_centre = outputs["rotation"], (outputs["position"] ** 2).sum(1)
        found.refine_logit[turn[:, 2, 0] >= math.sin(math.radians(tuning.from_behind_deg))] = _NO_FACE_LOGIT
        off_frame = off_centre + (_ROLL_ARM * np.arctan2(turn[:, 0, 2], -turn[:, 1, 2])) ** 2
        return Pass(
            found, off_centre < tuning.centred_within**2, off_frame < tuning.framed_within**2, tuning.agree_within
        )


def _decoded(outputs: dict[str, np.ndarray], crops: Sequence[ColorCrop]) -> Detections:
    crop_axes, distance = np.array([crop.axes for crop in crops]), np.array([crop.distance for crop in crops])
    rays = outputs["position"].astype(float)
    farther = np.exp(np.minimum(np.maximum(rays[:, 2] / RANGE_UNIT, -1), 1))
    rays[:, 2] = distance
    axes = crop_axes @ np.array([looking_at(ray) for ray in rays])  # the network's rotation is from the face's ray
    rotation, in_metres = axes @ outputs["rotation"], np.ones((len(crops), 6))
    in_metres[:, :3] = farther[:, None]
    in_metres[:, 2] *= distance / RANGE_UNIT
    covariance = outputs["covariance"] * in_metres[:, None] * in_metres[..., None]
    covariance[:, 2, 2] += (_SIZE_SPREAD * farther * distance) ** 2
    found = Detections.of(
        len(crops),
        refine_logit=outputs["logit"],
        position=(crop_axes @ rays[..., None])[..., 0] * farther[:, None] - rotation @ FACE_CENTRE,
        rotation=rotation,
        covariance=turned_covariance(covariance, axes, [crop.is_mirrored for crop in crops]),
        landmark_confidence=outputs["landmark_confidence"],
        class_chances=outputs["pose_class"],
    )
    # The image says where each point lies, and the shape how far along its ray. The jaw's points slide, so the
    # landmarks keep the shape's own.
    point_rays = (
        outputs["points"] @ crop_axes[..., :2].swapaxes(1, 2) + (crop_axes[..., 2] * distance[:, None])[:, None]
    )
    points = found.points
    points[:, IMAGE_POINTS] = found.nearest_on_rays(point_rays, _ORIGIN, outputs["shape"][:, _DEPTHS_FROM])
    points[:, JAW] = outputs["shape"][:, JAW]
    return found
