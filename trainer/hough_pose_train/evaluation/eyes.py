"""Protocols for irises, lids and gaze. A face or an eye that is not read counts as wrong."""

from __future__ import annotations

import csv
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from hough_pose import Estimator, Frame, Head, Tracker
from hough_pose.behavior.blinks import Blinks
from hough_pose.errors import naming
from hough_pose.geometry.eye import CORNERS, CORNERS_ARM, EYEBALL_OFFSET, IRIS, LANDMARKS, LOWER_LID, UPPER_LID
from hough_pose.geometry.face import FACE_HEIGHT
from hough_pose.geometry.face_fit import fit_mean_face
from hough_pose.geometry.resample import as_rgb, warp, window
from hough_pose.geometry.rotations import looking_at
from hough_pose.head import LONGEST_BLINK, OPEN
from hough_pose.sources.images import read_color
from hough_pose.sources.losses import Losses
from hough_pose.sources.recording import Reading, open_recordings
from hough_pose.sources.text import parse_numbers, read_lines
from hough_pose_train.data.eye_shards import HEIGHT, MIDDLE, PITCH, WIDTH
from hough_pose_train.data.photo_sets import Photo
from hough_pose_train.data.picture import Picture, moved, roll_of
from hough_pose_train.evaluation.photos import head_along_ray, labelled_head, pictures_of
from hough_pose_train.evaluation.recordings import Figures
from hough_pose_train.synthesis.eye import any_gaze, rendered

_LAST_GI4E_PERSON = 50
_SCREEN = ((5, 4, 3, 2), (6, 7, 8, 9), (None, 12, 11, 10))  # GI4E's targets, as they lie in the image
_CLEARLY_OPEN = 0.25  # the lids' gap, as a share of the eye's width
_SIDE, _SMALLEST_RENDERED = 448, 150  # pixels of a close-up to render into, and of the face in its photo
_SHUT_SCORE = 0.5  # MediaPipe's


def _sitter(estimator: Estimator, path: Path) -> Head | None:
    """The nearest head, since some photos have people in the background."""
    return min(estimator.estimate(Frame(color=read_color(path))), key=lambda head: head.position[2], default=None)


def _iris_figures(answers: Sequence[tuple[Head | None, np.ndarray]]) -> Figures:
    """Each answer has the true right and left iris."""
    errors = np.array(
        [
            np.linalg.norm(head.pixels[LANDMARKS[:, IRIS]] - irises, axis=1).max() / math.dist(*irises)
            if head and head.pixels is not None
            else np.inf
            for head, irises in answers
        ]
    )
    shares = {f"irises_within_{limit:g}_percent": 100 * np.mean(errors <= limit / 100) for limit in (2.5, 5)}
    return {"faces": len(errors), "median_iris_error_percent": 100 * float(np.median(errors)), **shares}


def bioid(estimator: Estimator, labels: Sequence[Path]) -> Figures:
    answers, losses = [], Losses()
    for path in labels:
        with naming(path):
            irises = parse_numbers(read_lines(path)[-1], (4,), "the left and the right eye").reshape(2, 2)[::-1] - 1
        with losses.skipping():  # some files of its public copy are cut short
            answers.append((_sitter(estimator, path.with_suffix(".pgm")), irises))
    return _iris_figures(answers)


def _on_screen(head: Head | None) -> np.ndarray:
    """Where the gaze meets the camera's plane."""
    if head is None or head.gaze is None or head.gaze[2] >= 0:
        return np.full(3, np.nan)
    return head.position - head.gaze * head.position[2] / head.gaze[2]


def gi4e(estimator: Estimator, labels: Sequence[Path]) -> Figures:
    answers = []
    across: list[bool] = []
    down: list[bool] = []
    for path in (path for path in labels if int(path.name[:3]) <= _LAST_GI4E_PERSON):
        places: dict[int | None, np.ndarray] = {}
        for name, numbers in (row.split(maxsplit=1) for row in read_lines(path)):
            with naming(path):
                points = parse_numbers(numbers, (12,), "six points").reshape(6, 2) - 1
            head = _sitter(estimator, path.parent.parent / "images" / name)
            answers.append((head, points[[4, 1]]))
            places[int(name[4:6])] = _on_screen(head)
        for axis, lines, is_in_order in ((0, _SCREEN, across), (1, zip(*_SCREEN, strict=True), down)):
            pairs = (pair for line in lines for pair in pairwise(line) if places.keys() >= set(pair))
            is_in_order += [places[first][axis] < places[second][axis] for first, second in pairs]
    orders = {"in_order_across_percent": across, "in_order_down_percent": down}
    return _iris_figures(answers) | {name: 100 * float(np.mean(values)) for name, values in orders.items()}


def closed_eyes(estimator: Estimator, folder: Path) -> Figures:
    heads = [_sitter(estimator, path) for path in sorted(folder.iterdir())]
    widest = np.array([head and head.widest_eye() for head in heads], float)
    return {
        "faces": len(heads),
        "read_as_closed_percent": 100 * np.mean(widest < OPEN),
        "read_as_open_percent": 100 * np.mean(widest >= OPEN),
    }


def _clearly_open(photos: Sequence[Photo]) -> Iterator[Picture]:
    for picture in pictures_of(photos):
        eyes = picture.faces[0]["points"][LANDMARKS]
        gaps = np.linalg.norm(eyes[:, UPPER_LID] - eyes[:, LOWER_LID], axis=2).mean(1)
        if (gaps >= _CLEARLY_OPEN * np.linalg.norm(eyes[:, CORNERS[0]] - eyes[:, CORNERS[1]], axis=1)).all():
            yield picture


def open_eyes(estimator: Estimator, photos: Sequence[Photo]) -> Figures:
    heads = [labelled_head(estimator, picture) for picture in _clearly_open(photos)]
    narrowest = np.array(
        [np.fmin(*one.eye_openness) if one and one.eye_openness is not None else np.nan for one in heads]
    )
    return {
        "faces": len(heads),
        "read_as_open_percent": 100 * np.mean(narrowest >= OPEN),
        "read_as_closed_percent": 100 * np.mean(narrowest < OPEN),
    }


def _with_rendered_eyes(seed: int, picture: Picture) -> tuple[Picture, np.ndarray] | None:
    """An upright close-up in which both eyes have one gaze, and that gaze."""
    face = picture.faces[0]
    to_photo = window(face["face_centre"], face["size"] * PITCH / FACE_HEIGHT, roll_of(face), _SIDE)
    image, faces = as_rgb(warp(picture.image, to_photo, _SIDE)), moved(picture.faces, np.linalg.inv(to_photo))
    facing = fit_mean_face(faces[0]["points"].astype(float)).rotation[:2, 0]
    if face["size"] < _SMALLEST_RENDERED or math.hypot(*facing) > 0.6:
        return None
    gaze = any_gaze(np.random.default_rng(seed), facing)
    for points, sense in zip(faces[0]["points"][LANDMARKS], (1, -1), strict=True):
        left, top = np.rint(points[CORNERS].mean(0) - MIDDLE).astype(int)
        part, mirror = image[top : top + HEIGHT, left : left + WIDTH][:, ::sense], np.array([sense, 1])
        points = (points - (left, top) - MIDDLE) * mirror + MIDDLE
        points[IRIS] = points[CORNERS].mean(0) + (EYEBALL_OFFSET - facing * mirror * CORNERS_ARM) / PITCH
        rng = np.random.default_rng([seed, 1])  # the same for both, as one person's eyes are alike
        part[:] = rendered(rng, part.copy(), points, facing * mirror, gaze * mirror).image
    return replace(picture, image=image, faces=faces), np.r_[gaze, -math.sqrt(1 - gaze @ gaze)]


def rendered_gaze(estimator: Estimator, photos: Sequence[Photo]) -> Figures:
    cases = [case for seed, one in enumerate(_clearly_open(photos)) if (case := _with_rendered_eyes(seed, one))]
    errors, confidences = [], []
    for picture, truth in cases:
        if (head := head_along_ray(estimator, picture)) and head.gaze is not None:
            errors.append(math.degrees(math.acos(min(head.gaze @ looking_at(head.position) @ truth, 1))))
            confidences.append(head.gaze_confidence or 0)
    figures: Figures = {"faces": len(cases), "read_percent": 100 * len(errors) / max(len(cases), 1)}
    if errors:
        figures["gaze_error_deg"] = float(np.mean(errors))
        figures["within_10_deg_percent"] = 100 * float(np.mean(np.array(errors) <= 10))
        figures["mean_confidence_percent"] = 100 * float(np.mean(confidences))
    return figures


def blinks(estimator: Estimator, path: Path) -> Figures:
    """Against the blink scores in the CSV file beside the video: a blink is a short run of both over a half."""
    tracker, blink_ends, stamps, found = Tracker(estimator), Blinks(), [], []
    for record in open_recordings(path, Reading(("color",)))[0].records:
        heads = tracker.update(record.frame)
        stamps.append(tracker.stamp)
        if heads and blink_ends(tracker.stamp, heads[0].widest_eye()):
            found.append(tracker.stamp)

    def is_shut(row: dict[str, str]) -> bool:
        return min(float(row["right_blink"]), float(row["left_blink"])) > _SHUT_SCORE

    rows = csv.DictReader(read_lines(path.with_suffix(".csv")))
    runs = [[stamps[int(row["frame"])] for row in run] for shut, run in groupby(rows, is_shut) if shut]
    true = [run for run in runs if run[-1] - run[0] < LONGEST_BLINK]
    is_match = np.reshape([[run[0] <= end <= run[-1] + 0.25 for end in found] for run in true], (len(true), len(found)))
    return {"blinks": len(true), "found": int(is_match.any(1).sum()), "false": int((~is_match.any(0)).sum())}


EYE_CLIPS: dict[str, Callable[[Estimator, Path], Figures]] = {"closed-eyes": closed_eyes, "blinks.mp4": blinks}
