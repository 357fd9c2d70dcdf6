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
from hough_pose.model import Model
from hough_pose_train.data.photo_sets import Photo, find_photos
from hough_pose_train.data.picture import Picture
from hough_pose_train.data.picture_shards import write_picture_shard
from hough_pose_train.labelling.cuts import close_up, overview
from hough_pose_train.labelling.decoys import decoys
from hough_pose_train.labelling.face_model import FaceModel
from hough_pose_train.labelling.labeller import complete
from hough_pose_train.labelling.mesh_reader import MeshReader, find_meshes
from hough_pose_train.labelling.turned_faces import turned_faces
from hough_pose_train.synthesis.pack import Pack

_PHOTOS_A_SHARD = 500
_SMALLEST_FACE, _SMALLEST_FOR_MEDIAPIPE = 20, 48


def _training_photos(root: Path) -> list[Photo]:
    photos = [photo for photo in find_photos(root) if not photo.is_held_out]
    if not photos:
        raise InputError(f"{root}: no training photos in the layout of a known set")
    return photos


def _read(photos: Sequence[Photo]) -> Iterator[Picture]:
    for photo in photos:
        try:
            yield photo.read()
        except InputError as error:
            logging.getLogger("hough_pose").warning("skipping a photo: %s", error)


def _shards(photos: Sequence[Photo], output: Path, prefix: str) -> Iterator[tuple[Path, Iterator[Picture]]]:
    """Those that are not written yet, so that a stopped run goes on."""
    for start in tqdm(range(0, len(photos), _PHOTOS_A_SHARD), prefix):
        if not (folder := output / f"{prefix}-{start:06d}").exists():
            yield folder, _read(photos[start : start + _PHOTOS_A_SHARD])


def _mesh_reader(photos: Sequence[Photo], mediapipe: Path) -> MeshReader:
    cuts = [close_up(one.image, one.faces, one.source) for one in _read([p for p in photos if p.source == "300w"])]
    if not cuts:
        raise InputError("reading MediaPipe's landmarks is learnt from 300-W's training photos, and there are none")
    landmarks = np.stack([cut.faces["points"][0, :68] for cut in cuts])
    return MeshReader(find_meshes([cut.image for cut in cuts], mediapipe), landmarks)


def prepare_photos(root: Path, output: Path, pack: Path, mediapipe: Path | None) -> None:
    """`mediapipe` is the Python of an environment that has it. Without it, only the sets' own landmarks are used."""
    photos, model = _training_photos(root), FaceModel(Pack(pack))
    reader = _mesh_reader(photos, mediapipe) if mediapipe else None
    for folder, pictures in _shards(photos, output, "photos"):
        cuts: list[Picture] = []
        overviews, legible = [], []
        for picture in pictures:
            overviews.append(overview(picture))
            for index in np.flatnonzero((picture.faces["presence"] == 1) & (picture.faces["size"] >= _SMALLEST_FACE)):
                legible += [len(cuts)] * int(picture.faces["size"][index] >= _SMALLEST_FOR_MEDIAPIPE)
                cuts.append(close_up(picture.image, picture.faces[[index]], picture.source))
        guesses, doubts = np.full((len(cuts), 70, 3), np.nan), np.full(len(cuts), np.inf)
        if reader and mediapipe and legible:
            guesses[legible], doubts[legible] = reader(find_meshes([cuts[index].image for index in legible], mediapipe))
        for cut, guess, doubt in zip(cuts, guesses, doubts, strict=True):
            complete(cut, guess, doubt, model)
            cut.source += "_box" if np.isnan(cut.faces["up"][0, 0]) else ""
        write_picture_shard(folder, overviews + cuts)


def mine_photos(root: Path, output: Path, pack: Path, model: Model, seed: int) -> None:
    """Adds what a model got wrong as decoys, and the turned faces that it is sure of."""
    if "search" not in model.modalities.get("color", {}):
        raise InputError(f"{model.folder}: the model has no colour search to take mistakes from")
    search, rng = open_runner(model, model.modalities["color"]["search"], "cpu", 1), np.random.default_rng(seed)
    estimator, face_model = Estimator(model.folder, "cpu", inputs="color"), FaceModel(Pack(pack))
    photos = [photo for photo in _training_photos(root) if photo.is_complete]
    for folder, pictures in _shards(photos, output, f"mined-{seed}"):
        found: list[Picture] = []
        for picture in pictures:
            found += [*decoys(rng, picture, search), *turned_faces(picture, estimator, face_model)]
        if found:
            write_picture_shard(folder, found)
