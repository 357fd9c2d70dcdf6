"""What every way of finding faces in a colour or grey image shares: its crops, and what their outputs mean."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hough_pose.backends.runner import Arrays, Runner
from hough_pose.estimation.candidate import Candidate
from hough_pose.estimation.finder import Effort, Sight
from hough_pose.estimation.measurement import Measurement
from hough_pose.estimation.refine import SearchAndRefine, log_ratio
from hough_pose.estimation.spots import Spot
from hough_pose.geometry.color_crop import RANGE_UNIT, ColorCrop
from hough_pose.geometry.crop import Crop
from hough_pose.geometry.face import ANCHOR, FACE_HEIGHT, MIRRORED_POINTS, NEAREST_TO_LFW
from hough_pose.geometry.resample import as_grey, halved
from hough_pose.geometry.rotations import looking_at, turned_covariance

SIZE_SPREAD = 0.06  # how much faces differ in size, which one camera takes for distance
_AGREE_WITHIN = 0.25  # radians
_CENTRED_WITHIN, _FRAMED_WITHIN = 0.018, 0.008
_ROLL_ARM = 0.07  # metres by which a radian of roll moves the face's features
_QUICK_PIXELS = 960 * 600  # a search that is not thorough halves the image down to this
_FROM_BEHIND = math.sin(math.radians(25))  # past a profile; an ear and a cheek do not tell which way the head faces
_NO_FACE_LOGIT = -8.0
_EYE = np.zeros(3)


def on_one_ray(first: np.ndarray, second: np.ndarray, within: float = 0.08) -> bool:
    """Whether two places could be one face to a camera at the origin, which is poor at range."""
    near, far = sorted((math.hypot(*first.tolist()), math.hypot(*second.tolist())))
    sine = math.sqrt(max(1 - (first @ second / (near * far)) ** 2, 0))
    return sine * near < within and far < 1.8 * near


class ColorFinder(SearchAndRefine):
    """Shares are of the patches on a face. `prior` is the support of a face for which all of them voted."""

    _DISAGREEMENT = 2.5  # mostly an ear or a cheek from behind, whose pose would be wrong

    def __init__(self, search: Runner, refine: Runner, least_share: float, prior: float) -> None:
        super().__init__(refine, log_ratio(0, least_share, math.exp(-prior)))
        self._search, self._shares = search, (least_share, math.exp(-prior))

    def _grey(self, sight: Sight, effort: Effort) -> tuple[np.ndarray, int]:
        """What is searched, and how many of the image's pixels one of its own spans."""
        grey, factor = as_grey(sight.image), 1
        while not effort.is_thorough and grey.size > _QUICK_PIXELS:
            grey, factor = halved(grey, 1), factor * 2
        return grey, factor

    def _candidate(self, sight: Sight, spot: Spot, factor: int, prior: float = 0.0) -> Candidate:
        reach = spot.up * (spot.size / 2 / max(math.hypot(*spot.up), 1e-6))
        rays = sight.camera.rays((np.array([spot.anchor - reach, spot.anchor + reach]) + 0.5) * factor - 0.5)
        chin, hairline = rays / np.linalg.norm(rays, axis=1, keepdims=True)
        place = (chin + hairline) / 2 * FACE_HEIGHT / max(math.dist(chin, hairline), 1e-4)
        return Candidate(place, hairline - chin, log_ratio(spot.share, *self._shares) + prior)

    def _crop(self, start: Candidate, mirrored: bool, is_tracked: bool) -> Crop:
        return ColorCrop.around(start.middle + start.to_anchor, start.up, mirrored)

    def _inputs(self, sight: Sight, crops: Sequence[Crop]) -> Arrays:
        return {"image": np.array([crop.sample(*sight) for crop in crops])}

    def _measurement(self, outputs: Arrays, crop: Crop, support: float) -> Measurement:
        x, y, log_range = outputs["position"].tolist()
        farther, ray = math.exp(min(max(log_range / RANGE_UNIT, -1), 1)), np.array([x, y, crop.distance])
        rotation, shape, confidence = crop.relabel(
            outputs["rotation"], outputs["shape"], outputs["landmark_confidence"]
        )
        axes = crop.axes @ looking_at(ray)  # the network's rotation is from the ray through the face
        rotation = axes @ rotation
        in_metres = np.array([farther, farther, farther * crop.distance / RANGE_UNIT, 1, 1, 1])
        covariance = outputs["covariance"] * in_metres * in_metres[:, None]
        covariance[2, 2] += (SIZE_SPREAD * farther * crop.distance) ** 2
        found = Measurement(
            float(outputs["logit"]) if outputs["rotation"][2, 0] < _FROM_BEHIND else _NO_FACE_LOGIT,
            support,
            crop.axes @ ray * farther - rotation @ ANCHOR,
            rotation,
            turned_covariance(covariance, axes, crop.is_mirrored),
            landmark_confidence=confidence,
            handedness=-1 if crop.is_mirrored else 1,
        )
        points, chances = outputs["points"], outputs["pose_class"]
        if crop.is_mirrored:
            points, chances = points[MIRRORED_POINTS], chances[::-1]
        rays = points @ crop.axes[:, :2].T + crop.origin
        points = found.seen_along(rays, _EYE, np.concatenate([shape, shape[NEAREST_TO_LFW]]))
        return found._replace(class_chances=chances).with_points(shape, points)

    def _is_same_head(self, candidate: Candidate, found: Measurement) -> bool:
        return on_one_ray(candidate.middle, found.anchor)

    def _is_centred(self, outputs: Arrays, crop: Crop, found: Measurement) -> bool:
        return math.hypot(*outputs["position"].tolist()) < _CENTRED_WITHIN

    def _is_worth_averaging(self, outputs: Arrays) -> bool:
        x, y, _ = outputs["rotation"][:, 2].tolist()
        return math.hypot(*outputs["position"].tolist(), _ROLL_ARM * math.atan2(x, -y)) < _FRAMED_WITHIN

    def _slack(self, crop: Crop) -> float:
        return _AGREE_WITHIN
