"""Close-ups of what is not a face, from which the refine network learns to say no."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from hough_pose import Camera, Estimator, Frame
from hough_pose.backends.runner import Runner
from hough_pose.detection.color_search import find_spots
from hough_pose.geometry.face import FACE_HEIGHT
from hough_pose.geometry.resample import as_grey
from hough_pose.models.tuning import ColorTuning
from hough_pose_train.data.picture import Picture, is_on_a_face, negative_at
from hough_pose_train.labelling.crops import CLOSE_UP_SIZE, close_up

_MOST_A_PHOTO = {"objects": 24, "pointing04": 1}  # pets are few and the likeliest mistake; Pointing'04 repeats itself
_USUAL_MOST = 5
_TRIES_A_PHOTO = {"objects": 10}
_LONG_LENS = 20000  # pixels of focal length, which leave no perspective
_CLUTTER_A_PHOTO = {"objects": 8, "rooms": 1, "wider": 1}
_LEAST_SHARE = 0.03


def negatives(rng: Generator, picture: Picture, search: Runner, tuning: ColorTuning) -> Iterator[Picture]:
    """The search's worst mistakes in a fully labelled picture."""
    image, faces = picture.image, picture.faces
    if picture.source == "rooms":
        image = np.ascontiguousarray(np.rot90(image, int(rng.integers(4)) * (rng.random() < 0.5)))
    spots = find_spots(search, as_grey(image), replace(tuning, least_share=_LEAST_SHARE))
    wrong = [spot for spot in spots if not is_on_a_face(spot.face_centre, spot.size, faces)]
    for spot in wrong[: _MOST_A_PHOTO.get(picture.source, _USUAL_MOST)]:
        yield close_up(image, negative_at(spot.face_centre, spot.size), f"{picture.source}_negative")


def mistakes(rng: Generator, picture: Picture, estimator: Estimator) -> Iterator[Picture]:
    """What the whole model nearly takes for a face, framed as its own passes frame it. These are the hardest."""
    for _ in range(_TRIES_A_PHOTO.get(picture.source, 1)):
        image = picture.image
        if picture.source == "objects":  # photos of pets are few, so each is tried at several sizes
            scale = rng.uniform(120, 640) / max(image.shape)
            image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        frame = Frame(color=image, color_camera=Camera(_LONG_LENS, _LONG_LENS, 0, 0, *image.shape[1::-1]))
        found = estimator.search(frame).heads
        for centre, up in zip(found.face_centre, found.rotation[..., 2], strict=True):
            negative = negative_at(frame.to_pixels(centre), _LONG_LENS * FACE_HEIGHT / centre[2])
            if not is_on_a_face(negative["face_centre"][0], negative["size"][0], picture.faces):
                negative["up"] = up[:2]
                crop = close_up(image, negative, "mistake")
                crop.faces["up"] = np.nan
                yield crop


def clutter(rng: Generator, picture: Picture) -> Iterator[Picture]:
    """Sharp close-ups of anything but faces, from a fully labelled picture. They also texture covers."""
    sides, faces = np.array(picture.image.shape[1::-1]), picture.faces
    for _ in range(_CLUTTER_A_PHOTO.get(picture.source, 0)):
        size = math.exp(rng.uniform(math.log(CLOSE_UP_SIZE * 0.7), math.log(max(sides.min() / 2, CLOSE_UP_SIZE))))
        face_centre = size + rng.random(2) * (sides - 2 * size)
        if (np.abs(faces["face_centre"] - face_centre).max(1) > size + faces["size"] / 2).all():
            yield close_up(picture.image, negative_at(face_centre, size), "clutter")
