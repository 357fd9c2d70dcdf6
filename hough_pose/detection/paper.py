"""The one-stage inference of Riegler et al.: one pass over the whole image, then mean-shift on the sure patches."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from hough_pose.backends.runner import Runner
from hough_pose.detection.detections import LFW_POINTS, NOBODY, Detections
from hough_pose.detection.detector import CameraImage, Detector, SearchOptions
from hough_pose.detection.mean_shift import modes
from hough_pose.geometry import paper_patches as paper
from hough_pose.geometry.face import CENTRE, FACE_CENTRE, FACING_CAMERA, LANDMARK_COUNT, MEAN_POINTS
from hough_pose.geometry.face_fit import fit_mean_face
from hough_pose.geometry.resample import as_rgb
from hough_pose.geometry.rotations import from_euler, looking_at

_FACE_DIAMETER = 0.2364  # Fanelli's; his mean-shift has a flat kernel of a sixth of it
_POINT_BANDWIDTH, _FACE_BANDWIDTH = 4.0, 12.0  # pixels
_FIT_STEPS = 8  # ten points lie nearly in a plane, so a full fit would read a short face as a tilted one
# Every patch's answer holds the classes' prior, which the face's should hold once. A face is worth about four patches.
_PRIOR_DISCOUNT = 0.75
_VOTE_LENGTH = 16.0  # pixels over which a vote's weight falls by e: Dantone's eighth of the face box


class _OneStage(Detector):
    """Patches vote above `threshold`. A mode of `least_votes` has an even chance of being a head."""

    def __init__(self, network: Runner, threshold: float, least_votes: float) -> None:
        self._network, self._threshold, self._least_votes = network, threshold, least_votes

    def _votes(self, image: np.ndarray, patch: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each sure patch's centre, probability and other outputs."""
        padded = np.pad(
            image, [(0, max(-side % paper.STRIDE, patch + 8 - side)) for side in image.shape[:2]] + [(0, 0)]
        )
        votes = self._network(image=padded[None].astype(np.float32))["votes"][0].astype(float)
        chances = 0.5 + 0.5 * np.tanh(votes[0] / 2)
        rows, columns = np.nonzero(chances > self._threshold)
        centres = np.column_stack([columns, rows]) * paper.STRIDE + patch // 2
        return centres, chances[rows, columns], votes[1:, rows, columns].T

    def _logit(self, shares: np.ndarray) -> float:
        return math.log(shares.sum() / self._least_votes)


class PaperDepthDetector(_OneStage):
    def detect(self, image: CameraImage, known: Detections, options: SearchOptions) -> Detections:
        depth, camera = paper.at_biwi_focal(*image)
        # A patch without a reading at its centre cannot vote, so an empty margin is not worth the pass.
        left, top, width, height = cv2.boundingRect((depth > 0).view(np.uint8))
        margin = paper.DEPTH_PATCH // 2
        part = np.pad(depth, margin)[top : top + height + 2 * margin, left : left + width + 2 * margin]
        centres, _, votes = self._votes(part[..., None], paper.DEPTH_PATCH)
        ranges = np.pad(part, (0, 2 * margin))[centres[:, 1], centres[:, 0]]
        if not ranges.any():
            return NOBODY
        surface = camera.rays(centres + (left - margin, top - margin)) * ranges[:, None]
        places, angles = (surface + votes[:, :3] * paper.OFFSET_UNIT)[ranges > 0], votes[ranges > 0, 3:]
        found = []
        for shares in modes(places, np.ones(len(places)), _FACE_DIAMETER / 6, 6, self._least_votes, is_flat=True):
            rotation = from_euler(shares @ angles / shares.sum()) @ FACING_CAMERA
            position = shares @ places / shares.sum() - rotation @ CENTRE
            found.append(
                Detections.of(1, refine_logit=self._logit(shares), search_logit=0, position=position, rotation=rotation)
            )
        return Detections.joined(found)


class PaperColorDetector(_OneStage):
    """`class_shares` says how common each pose class was in training."""

    def __init__(
        self, network: Runner, threshold: float, least_votes: float, class_shares: Sequence[float] = (1,) * 5
    ) -> None:
        super().__init__(network, threshold, least_votes)
        self._class_offsets = -_PRIOR_DISCOUNT * np.log(class_shares)

    def detect(self, image: CameraImage, known: Detections, options: SearchOptions) -> Detections:
        centres, chances, votes = self._votes(as_rgb(image.pixels), paper.COLOR_PATCH)
        if not len(votes):
            return NOBODY
        offsets, class_logits = votes[:, :20].reshape(-1, 10, 2) * paper.POINT_UNIT, votes[:, 20:]
        places = centres[:, None] + offsets
        weights = chances[:, None] * np.exp(-np.linalg.norm(offsets, axis=2) / _VOTE_LENGTH)
        found = []
        for shares in modes(places.mean(1), chances, _FACE_BANDWIDTH, 5, self._least_votes):
            own = shares > 0.05
            points = np.array([_strongest(places[own, index], weights[own, index]) for index in range(10)])
            odds = np.exp((shares @ class_logits / shares.sum() + self._class_offsets).clip(-30, 30))
            found.append(_posed(image.camera.rays(points), self._logit(shares), odds / odds.sum()))
        return Detections.joined(found)


def _strongest(votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = next(modes(votes, weights, _POINT_BANDWIDTH, 1, 0))
    return shares @ votes / shares.sum()


def _posed(rays: np.ndarray, logit: float, class_chances: np.ndarray) -> Detections:
    """The paper's colour network gives no pose, so the mean face is fitted to its ten points."""
    axes = looking_at(rays.mean(0))
    ahead = rays @ axes
    fit = fit_mean_face(
        np.concatenate([np.full((LANDMARK_COUNT, 2), np.nan), ahead[:, :2] / ahead[:, 2:]]), steps=_FIT_STEPS
    )
    rotation = axes @ fit.rotation
    position = axes @ np.r_[fit.face_centre, 1] / fit.scale - rotation @ FACE_CENTRE
    found = Detections.of(
        1, refine_logit=logit, search_logit=0, position=position, rotation=rotation, class_chances=class_chances
    )
    found.points[:, LFW_POINTS] = found.nearest_on_rays(rays, np.zeros(3), MEAN_POINTS[LANDMARK_COUNT:])
    return found
