"""Close-ups of what is not a face, from which the refine network learns to say no."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from hough_pose.backends.runner import Runner
from hough_pose.estimation.spots import find_spots
from hough_pose.geometry.resample import as_grey
from hough_pose_train.data.picture import Picture, decoy_at, is_on_a_face
from hough_pose_train.labelling.cuts import close_up

_MOST_A_PHOTO = 5
_LEAST_SHARE = 0.03


def decoys(rng: Generator, picture: Picture, search: Runner) -> Iterator[Picture]:
    """The search's worst mistakes in a fully labelled picture."""
    image, faces = picture.image, picture.faces
    if not len(faces):
        image = np.ascontiguousarray(np.rot90(image, int(rng.integers(4)) * (rng.random() < 0.5)))
    spots = find_spots(search, as_grey(image), _LEAST_SHARE)
    for spot in [spot for spot in spots if not is_on_a_face(spot.anchor, spot.size, faces)][:_MOST_A_PHOTO]:
        yield close_up(image, decoy_at(spot.anchor, spot.size), "decoy")
