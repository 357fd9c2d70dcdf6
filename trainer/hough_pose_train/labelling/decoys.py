"""Close-ups of what is not a face, from which the refine network learns to say no."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from hough_pose.backends import Runner
from hough_pose.estimation.spots import Spot, find_spots
from hough_pose_train.data.picture import Picture, unlabelled_faces
from hough_pose_train.labelling.cuts import close_up
from hough_pose_train.training.photometry import as_grey

_MOST_A_PHOTO = 5
_LEAST_SHARE = 0.03


def decoys(rng: Generator, picture: Picture, search: Runner | None) -> Iterator[Picture]:
    """The search's worst mistakes in a fully labelled picture, or without one a random place."""
    image, faces = picture.image, picture.faces
    if not len(faces):
        image = np.ascontiguousarray(np.rot90(image, rng.integers(4) * (rng.random() < 0.5)))
    if search is None:
        spots = [Spot(rng.random(2) * image.shape[1::-1], math.exp(rng.uniform(3, 5.5)), np.array([0, -1]), 0)]
    else:
        spots = find_spots(search, as_grey(image), _LEAST_SHARE)
    for spot in [spot for spot in spots if not _is_on_a_face(spot, faces)][:_MOST_A_PHOTO]:
        decoy = unlabelled_faces(1)
        decoy["presence"], decoy["anchor"], decoy["size"] = 0, spot.anchor, spot.size
        yield close_up(image, decoy, "decoy")


def _is_on_a_face(spot: Spot, faces: np.ndarray) -> bool:
    is_near = np.linalg.norm(faces["anchor"] - spot.anchor, axis=1) < 0.6 * np.maximum(faces["size"], spot.size)
    return bool((is_near & (np.abs(np.log(faces["size"] / spot.size)) < math.log(2.5))).any())
