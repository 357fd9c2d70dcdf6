"""The experiments of Riegler et al., for a given model or for one trained anew on each split."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hough_pose import Estimator, InputError
from hough_pose.geometry.resample import warp, window
from hough_pose.sources.biwi import find_sequences
from hough_pose_train.data.photo_sets import Photo, find_photos, is_tested_in
from hough_pose_train.data.picture import Picture, moved
from hough_pose_train.evaluation.photos import labelled_head, ten_point_error
from hough_pose_train.evaluation.poses import answers, posed_frames
from hough_pose_train.tasks.paper import LFW_FACE_SIZE
from hough_pose_train.training.recipe import Recipe
from hough_pose_train.training.run import train

_SAME_PERSON = {"21": "02", "15": "03", "18": "05", "22": "07"}
_BIWI_COLUMNS = ("X (mm)", "Y (mm)", "Z (mm)", "Centre (mm)", "Yaw (°)", "Pitch (°)", "Roll (°)", "Angle (°)")
_PAPER = {
    "biwi": dict(zip((*_BIWI_COLUMNS, "Missed"), (3.8, 4.55, 3.7, 8.13, 3.84, 6.68, 4.33, 9.77, 0.01), strict=True))
    | {"Within 20 mm (%)": 95.11, "Within 20° (%)": 88.86},
    "lfw": {"Point error (%)": 6.3, "Pose class error (%)": 21.83},
    "cofw": {"Point error (%)": 14.1},
}
_LFW_SIDE = 250

Samples = dict[str, np.ndarray]  # by column, a value for each test image that has one


@dataclass
class Experiment:
    data: Path
    output: Path
    open_estimator: Callable[[Path | None], Estimator]  # None is the model that the user gave
    recipe: Recipe | None
    splits: int | None

    def estimator(self, name: str, **split: Any) -> Estimator:
        if self.recipe is None:
            return self.open_estimator(None)
        train(replace(self.recipe, **split), self.data, self.output / name)
        return self.open_estimator(self.output / name / "model")


@dataclass
class _Split:
    name: str
    samples: Samples
    curves: Samples  # errors of every test image, infinite where nothing was found


def biwi_splits(names: Sequence[str], count: int) -> list[list[str]]:
    """For each split, every sequence of two people. The draws are the same for every model."""
    person_of = {name: _SAME_PERSON.get(name.zfill(2), name.zfill(2)) for name in names}
    people = sorted(set(person_of.values()))
    if len(people) < 3:
        raise InputError(f"the Biwi protocol needs sequences of at least three people, and there are {len(people)}")
    pairs = [np.random.default_rng(seed).choice(people, 2, replace=False) for seed in range(count)]
    return [[name for name in names if person_of[name] in pair] for pair in pairs]


def _biwi(experiment: Experiment) -> list[_Split]:
    sequences, splits = {one.folder.name: one for one in find_sequences(experiment.data)}, []
    for number, tested in enumerate(biwi_splits(list(sequences), experiment.splits or 5)):
        estimator = experiment.estimator(f"split{number}", without=tested)
        for training in _trainings(estimator):
            if any(one["data"].get("biwi_frames") for one in training["history"]) and set(tested) - set(
                training.get("without", ())
            ):
                raise InputError(f"the model may have trained on sequences {', '.join(tested)}; give --recipe")
        modalities = list(estimator.detectors)[:1]
        every = answers(
            estimator.estimate, (one for name in tested for one in posed_frames(sequences[name], modalities))
        )
        hits, frames = every.hits(), len(every.head_counts)
        shifts, angles = np.abs(hits.shifts), hits.euler_errors()[:, [1, 0, 2]]
        columns = [*shifts.T, np.linalg.norm(shifts, axis=1), *angles.T, np.linalg.norm(angles, axis=1)]
        centre, angle = (
            np.r_[np.linalg.norm(errors, axis=1), np.full(frames - len(errors), np.inf)]
            for errors in (every.shifts, every.euler_errors())
        )
        samples = dict(zip(_BIWI_COLUMNS, columns, strict=True)) | {
            "Missed": np.arange(frames) >= len(shifts),
            "Within 20 mm (%)": 100 * (centre <= 20),
            "Within 20° (%)": 100 * (angle <= 20),
        }
        splits.append(_Split(" ".join(tested), samples, {"centre error (mm)": centre, "angle error (°)": angle}))
    return splits


def _trainings(estimator: Estimator) -> list[dict[str, Any]]:
    return [stage.training for name in estimator.detectors for stage in estimator.model.modalities[name].values()]


def _ten_points(name: str, estimator: Estimator, photos: Sequence[Photo]) -> _Split:
    errors, wrong = np.full(len(photos), np.inf), []
    for index, photo in enumerate(photos):
        picture = photo.read() if photo.source == "lfw" else _like_lfw(photo.read())
        head, face = labelled_head(estimator, picture), picture.faces[0]
        if head and head.lfw_points is not None:
            errors[index] = ten_point_error(head, face)
            wrong += [head.pose_class != face["pose_class"]] * int(np.isfinite(face["pose_class"]))
    samples = {
        "Point error (%)": errors[np.isfinite(errors)],
        "Pose class error (%)": 100 * np.array(wrong),
        "Missed": np.isinf(errors),
    }
    return _Split(name, samples, {"point error (% of eye distance)": errors})


def _like_lfw(picture: Picture) -> Picture:
    """The paper's network knows one size of face."""
    to_picture = window(picture.faces[0]["face_centre"], picture.faces[0]["size"] / LFW_FACE_SIZE, 0, _LFW_SIDE)
    return Picture(warp(picture.image, to_picture, _LFW_SIDE), moved(picture.faces, np.linalg.inv(to_picture)), "cofw")


def _photos_of(source: str, root: Path) -> list[Photo]:
    if photos := [photo for photo in find_photos(root) if photo.source == source]:
        return photos
    raise InputError(f"{root}: no {source.upper()} labels with their images here")


def _lfw(experiment: Experiment) -> list[_Split]:
    photos, splits = _photos_of("lfw", experiment.data), []
    for number in range((experiment.splits or 10) if experiment.recipe else 1):
        estimator = experiment.estimator(f"fold{number}", fold=number)
        fold = _trainings(estimator)[0].get("fold", 0)  # a given model has seen the nine others
        splits.append(_ten_points(f"fold {fold}", estimator, [one for one in photos if is_tested_in(one, fold)]))
    return splits


def _cofw(experiment: Experiment) -> list[_Split]:
    if experiment.recipe:
        raise InputError("the COFW protocol has no training; give --model")
    return [_ten_points("test", experiment.estimator(""), _photos_of("cofw", experiment.data))]


def run_protocol(name: str, experiment: Experiment) -> None:
    """Writes NAME.json, NAME.md and NAME.png."""
    splits = {"biwi": _biwi, "lfw": _lfw, "cofw": _cofw}[name](experiment)
    pooled = {column: np.concatenate([one.samples[column] for one in splits]) for column in splits[0].samples}
    report = {
        "paper": _PAPER[name],
        "all": _summary(pooled),
        "splits": [{"tested": one.name} | _summary(one.samples) for one in splits],
    }
    rows = [
        f"| {column} | {_PAPER[name].get(column, '')} | {figures['mean']:.2f}"
        + (f" ± {figures['deviation']:.2f} |" if column in _BIWI_COLUMNS else " |")
        for column, figures in _summary(pooled).items()
    ]
    table = "\n".join([f"| {name}, {len(splits)} split(s) | Paper | This model |", "|---|---|---|", *rows])
    experiment.output.mkdir(parents=True, exist_ok=True)
    (experiment.output / f"{name}.json").write_text(json.dumps(report, indent=2) + "\n")
    (experiment.output / f"{name}.md").write_text(table + "\n", "utf-8")
    _save_curves(splits, experiment.output / f"{name}.png")
    print(table)


def _summary(samples: Samples) -> dict[str, Any]:
    return {
        column: {"mean": float(values.mean()), "deviation": float(values.std()), "count": len(values)}
        for column, values in samples.items()
        if len(values)
    }


def _save_curves(splits: Sequence[_Split], path: Path) -> None:
    """As the paper's Figure 3: the mean over the splits, and their standard deviation around it."""
    figure, thresholds = Figure((5 * len(splits[0].curves), 4), layout="constrained"), np.linspace(0, 30, 121)
    for panel, title in zip(figure.subplots(1, len(splits[0].curves), squeeze=False)[0], splits[0].curves, strict=True):
        shares = np.array([100 * (one.curves[title] <= thresholds[:, None]).mean(1) for one in splits])
        panel.plot(thresholds, shares.mean(0))
        panel.fill_between(thresholds, shares.mean(0) - shares.std(0), shares.mean(0) + shares.std(0), alpha=0.3)
        panel.set(xlabel=f"threshold on the {title}", ylabel="correct (%)", ylim=(0, 100))
        panel.grid(alpha=0.3)
    figure.savefig(path, dpi=90)
