"""Turns the training photos of the public sets into shards. Held-out photos are never opened."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from hough_pose import Estimator
from hough_pose.backends import open_runner
from hough_pose.errors import InputError
from hough_pose.models.manifest import Model
from hough_pose.models.tuning import ColorTuning
from hough_pose_train.data.photo_sets import Photo, find_photos, is_tested_in
from hough_pose_train.data.picture import Picture
from hough_pose_train.data.picture_shards import write_picture_shard
from hough_pose_train.labelling.crops import close_up, overview
from hough_pose_train.labelling.cut_outs import cut_outs
from hough_pose_train.labelling.face_model import FaceModel
from hough_pose_train.labelling.foreign_model import ForeignModel
from hough_pose_train.labelling.hard_negatives import clutter, mistakes, negatives
from hough_pose_train.labelling.labeller import complete
from hough_pose_train.labelling.mesh_reader import MeshReader, find_meshes
from hough_pose_train.synthesis.pack import Pack

_PHOTOS_A_SHARD = 500
_NEARLY_A_FACE = 0.03  # a score
_SMALLEST_FACE, _SMALLEST_FOR_MEDIAPIPE = 20, 48


def training_photos(root: Path) -> list[Photo]:
    photos = [photo for photo in find_photos(root) if not is_tested_in(photo, 0)]
    if not photos:
        raise InputError(f"{root}: no training photos in the layout of a known set")
    return photos


def _read(photos: Sequence[Photo]) -> Iterator[Picture]:
    for photo in photos:
        try:
            yield photo.read()
        except InputError as error:
            logging.getLogger("hough_pose").warning("skipping a photo: %s", error)


def unwritten_shards(photos: Sequence[Photo], output: Path, prefix: str) -> Iterator[tuple[Path, Iterator[Picture]]]:
    """Those that are not written yet, so that a stopped run goes on."""
    for start in tqdm(range(0, len(photos), _PHOTOS_A_SHARD), prefix):
        if not (folder := output / f"{prefix}-{start:06d}").exists():
            yield folder, _read(photos[start : start + _PHOTOS_A_SHARD])


def _mesh_reader(photos: Sequence[Photo], mediapipe: ForeignModel) -> MeshReader:
    crops = [close_up(one.image, one.faces, one.source) for one in _read([p for p in photos if p.source == "300w"])]
    if not crops:
        raise InputError("reading MediaPipe's landmarks is learnt from 300-W's training photos, and there are none")
    landmarks = np.stack([crop.faces["points"][0, :68] for crop in crops])
    return MeshReader(find_meshes([crop.image for crop in crops], mediapipe)[0], landmarks)


def prepare_photos(root: Path, output: Path, pack: Path, mediapipe: ForeignModel | None) -> None:
    """Without `mediapipe`, only the sets' own landmarks are used."""
    photos, model, rng = training_photos(root), FaceModel(Pack(pack)), np.random.default_rng(0)
    reader = _mesh_reader(photos, mediapipe) if mediapipe else None
    for folder, pictures in unwritten_shards(photos, output, "photos"):
        crops: list[Picture] = []
        things: list[Picture] = []
        overviews, legible = [], []
        for picture in pictures:
            if picture.is_complete:
                overviews.append(overview(picture))
                things += clutter(rng, picture)
            for index in np.flatnonzero((picture.faces["presence"] == 1) & (picture.faces["size"] >= _SMALLEST_FACE)):
                if picture.faces["size"][index] >= _SMALLEST_FOR_MEDIAPIPE and picture.source != "fairface":
                    legible.append(len(crops))
                crops.append(close_up(picture.image, picture.faces[[index]], picture.source))
        guesses, doubts = np.full((len(crops), 70, 3), np.nan), np.full(len(crops), np.inf)
        if reader and mediapipe and legible:
            guesses[legible], doubts[legible] = reader(
                find_meshes([crops[index].image for index in legible], mediapipe)[0]
            )
        for crop, guess, doubt in zip(crops, guesses, doubts, strict=True):
            complete(crop, guess, doubt, model)
        write_picture_shard(folder, overviews + crops + things)
    if not (output / "covers").exists() and (covers := list(cut_outs(root))):
        write_picture_shard(output / "covers", covers)


def mine_photos(root: Path, output: Path, model: Model, seed: int) -> None:
    """Adds what a model got wrong as negatives."""
    if "search" not in model.modalities.get("color", {}):
        raise InputError(f"{model.folder}: the model has no colour search to take mistakes from")
    search, rng = open_runner(model, model.modalities["color"]["search"], "cpu", 1), np.random.default_rng(seed)
    estimator = Estimator(model.folder, "cpu", inputs="color")
    estimator.min_score = _NEARLY_A_FACE
    tuning = ColorTuning(**model.modalities["color"]["search"].settings)
    photos = [photo for photo in training_photos(root) if photo.is_complete]
    for folder, pictures in unwritten_shards(photos, output, f"mined-{seed}"):
        found: list[Picture] = []
        for picture in pictures:
            found += [*negatives(rng, picture, search, tuning), *mistakes(rng, picture, estimator)]
        if found:
            write_picture_shard(folder, found)
