"""The public photo sets, each found by its own layout under one folder."""

from __future__ import annotations

import csv
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.spatial.transform import Rotation

from hough_pose.errors import InputError, naming
from hough_pose.geometry.face import FACING_CAMERA, LANDMARK_COUNT
from hough_pose.sources.images import PICTURE_SUFFIXES, read_color
from hough_pose.sources.text import parse_numbers, read_lines
from hough_pose_train.data.picture import Picture, placed, unlabelled_faces

ZERO_OF_300W_LP = Rotation.from_rotvec([0, -2, 0], degrees=True).as_matrix()
"""Our face frame in that of 300W-LP: the mean difference on the AFW photos, which train."""

ZERO_OF_AFLW2000 = Rotation.from_rotvec([0, -1.2, 0], degrees=True).as_matrix()
"""The same, with those photos scored as AFLW2000 is: the camera's axis is then 0.8 degrees below the face's centre."""

LFW_LEAN = -0.0023
"""Metres along the upright image's x. Dantone's points lie 1.55 px left of where their mirror images put them, on
LFW's training people. Training takes that out before it mirrors, and LFW's evaluation puts it back."""

_WIDEST_AFLW_ANGLE = np.radians(99)
_COFW_POINTS = [8, 10, 22, 23, 27, 24, 11, 9, 18, 19]
_ROOM_FOLDERS = ("houses dataset", "rooms")
_FAIRFACE_BOX = np.array([25.0, -5, 199, 229])  # its photos are aligned, 224 pixels a side
_AGES_AS_DATES = {"03-Sep": "3-9", "Oct-19": "10-19"}  # what a spreadsheet made of its public copy
_LAST_POINTING_TRAINEE = 7
_POINTING_NAME = re.compile(r"person(?:ne)?(\d\d)(\d)\d\d([+-]\d+)([+-]\d+)")
_VALIDATED = ("300w", "300w_lp", "wider", "rooms", "objects", "fairface")


@dataclass(frozen=True)
class Photo:
    """Read only when asked, so that listing a set is quick and a damaged file costs only itself."""

    source: str
    name: str  # what the split goes by
    is_held_out: bool
    read_image: Callable[[], np.ndarray]
    read_faces: Callable[[], np.ndarray]
    is_complete: bool = False
    groups: tuple[str, ...] = ()  # the age, sex and origin that the set gives

    @property
    def is_validation(self) -> bool:
        """Kept from training too, to choose thresholds on. 300W-LP's copies of a photo go with it."""
        photo = re.fullmatch(r"(?:AFW_|HELEN_)?(\d+)(_\d+)+|(IBUG_.*)_\d+", self.name)
        key = (photo[1] or photo[3]) if photo else self.name
        return not self.is_held_out and self.source in _VALIDATED and fold_of(key) == 1

    def read(self) -> Picture:
        image, faces = self.read_image(), self.read_faces()
        with naming(self.name):
            return Picture(image, placed(faces), self.source, self.is_complete)


def is_tested_in(photo: Photo, fold: int) -> bool:
    """LFW has ten folds. The other sets have one split."""
    return fold_of(photo.name) == fold if photo.source == "lfw" else photo.is_held_out or photo.is_validation


def fold_of(name: str) -> int:
    """From 0 to 9. Fold 0 is held out."""
    return zlib.crc32(name.encode()) % 10


def find_photos(root: Path) -> list[Photo]:
    files = sorted(path for path in root.rglob("*") if not path.name.startswith("."))
    sets = (_lfw, _300w, _300w_lp, _aflw2000, _wider, _cofw, _rooms, _objects, _fairface, _pointing04)
    return [photo for find in sets for photo in find(files)]


def pictures_among(files: list[Path]) -> list[Path]:
    return [path for path in files if path.suffix.lower() in PICTURE_SUFFIXES]


def _one_face(**labels: np.ndarray | float) -> np.ndarray:
    faces = unlabelled_faces(1)
    faces["points"][0, :68] = labels.pop("landmarks", np.nan)
    faces["points"][0, LANDMARK_COUNT:] = labels.pop("lfw_points", np.nan)
    for name, value in labels.items():
        faces[name] = value
    return faces


def _lfw_face(labels: Path, row: str) -> np.ndarray:
    with naming(f"{labels}: {row.split()[0]}"):
        numbers = parse_numbers(row.split(maxsplit=1)[-1], (26,), "a box, the pose, 10, and ten points")
    corner, points = numbers[:2], numbers[6:].reshape(10, 2)
    return _one_face(box=np.r_[corner, corner + numbers[2:4]], pose_class=numbers[4], lfw_points=points + corner)


def _lfw(files: list[Path]) -> Iterator[Photo]:
    """Dantone's `lfw_ffd_ann.txt`, and the people's folders anywhere beside it."""
    for labels in (path for path in files if path.name.lower() == "lfw_ffd_ann.txt"):
        images = {f"{path.parent.name}/{path.name}".lower(): path for path in pictures_among(files)}
        for row in read_lines(labels):
            if image := images.get(re.split(r"[\s,;]", row)[0].replace("\\", "/").lower()):
                person, read_face = image.parent.name, partial(_lfw_face, labels, re.sub(r"[,;]", " ", row))
                yield Photo("lfw", person, not fold_of(person), partial(read_color, image), read_face)


def _pts_face(path: Path) -> np.ndarray:
    rows = [row for row in read_lines(path) if not re.match(r"version|n_points|[{}]", row, re.IGNORECASE)]
    with naming(path):
        return _one_face(landmarks=parse_numbers("\n".join(rows), (136,), "68 points").reshape(68, 2) - 1)


def _300w(files: list[Path]) -> Iterator[Photo]:
    """`.pts` files beside their images. `testset` folders are the common test set, and the private one is left out."""
    images = {path.with_suffix(""): path for path in pictures_among(files)}
    for labels in files:
        folder = labels.parent.name.lower()
        is_wanted = labels.suffix.lower() == ".pts" and folder not in ("01_indoor", "02_outdoor")
        if is_wanted and (image := images.get(labels.with_suffix(""))):
            yield Photo("300w", image.stem, folder == "testset", partial(read_color, image), partial(_pts_face, labels))


def _read_mat(path: Path, name: str) -> np.ndarray:
    try:
        return np.asarray(loadmat(path, variable_names=[name])[name], float)
    except Exception as error:  # SciPy raises many kinds for a damaged file
        raise InputError(f"{path}: not a MATLAB file with '{name}' in it: {error!r}") from error


def _face_rotation(pose: Path, zero: np.ndarray) -> np.ndarray:
    angles = _read_mat(pose, "Pose_Para").ravel()[:3] * (-1, 1, 1)
    return Rotation.from_euler("XYZ", angles).as_matrix() @ FACING_CAMERA @ zero


def _turned_face(landmarks: Path, pose: Path) -> np.ndarray:
    rotation = _face_rotation(pose, ZERO_OF_300W_LP) if pose.exists() else np.nan
    return _one_face(landmarks=_read_mat(landmarks, "pts_2d") - 1, rotation=rotation)


def _300w_lp(files: list[Path]) -> Iterator[Photo]:
    """Its LFPW and Helen parts hold 300-W's test photos, so a Helen photo counts only if `helen/trainset` has it."""
    landmarks = {path.name.removesuffix("_pts.mat"): path for path in files if path.name.endswith("_pts.mat")}
    safe = {f"HELEN_{path.stem}" for path in files if path.parent.name.lower() == "trainset"}
    for image in pictures_among(files):
        original = image.stem.rpartition("_")[0]
        is_test = original not in safe if original.startswith("HELEN_") else original.startswith("LFPW_image_test")
        if image.stem in landmarks and not is_test and not image.parent.name.endswith("_Flip"):
            read_face = partial(_turned_face, landmarks[image.stem], image.with_suffix(".mat"))
            yield Photo("300w_lp", image.stem, False, partial(read_color, image), read_face)


def _aflw_face(labels: Path) -> np.ndarray:
    return _one_face(
        landmarks=_read_mat(labels, "pt3d_68")[:2].T - 1, rotation=_face_rotation(labels, ZERO_OF_AFLW2000)
    )


def _aflw2000(files: list[Path]) -> Iterator[Photo]:
    for labels in files:
        is_aflw = re.fullmatch(r"image\d{5}\.mat", labels.name) and (image := labels.with_suffix(".jpg")).exists()
        if is_aflw and np.abs(_read_mat(labels, "Pose_Para").ravel()[:3]).max() <= _WIDEST_AFLW_ANGLE:
            yield Photo("aflw2000", image.name, True, partial(read_color, image), partial(_aflw_face, labels))


def _wider_faces(where: str, rows: list[str]) -> np.ndarray:
    with naming(where):
        table = np.reshape([parse_numbers(row, (10,), "a box and six attributes") for row in rows], (-1, 10))
    table = table[table[:, 2:4].min(1) > 0]
    faces = unlabelled_faces(len(table))
    faces["box"] = np.column_stack([table[:, :2], table[:, :2] + table[:, 2:4]]) - 0.5
    faces["presence"][table[:, 7] == 1] = np.nan
    return faces


def _wider(files: list[Path]) -> Iterator[Photo]:
    for labels in (path for path in files if re.fullmatch(r"wider_face_\w+_bbx_gt\.txt", path.name.lower())):
        images, rows = {path.name.lower(): path for path in pictures_among(files)}, read_lines(labels)
        starts = [number for number, row in enumerate(rows) if row.lower().endswith(".jpg")]
        for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
            if image := images.get(re.split(r"[/\\]", rows[start])[-1].lower()):
                read_faces = partial(_wider_faces, f"{labels}: {image.name}", rows[start + 2 : end])
                yield Photo("wider", image.name, not fold_of(image.name), partial(read_color, image), read_faces, True)


def _cofw(files: list[Path]) -> Iterator[Photo]:
    """The test file, grey or in colour, with the ten points that it shares with LFW."""
    for path in (path for path in files if re.fullmatch(r"cofw_test(_color)?\.mat", path.name.lower())):
        from pymatreader import read_mat  # MATLAB's HDF5 files need it, and it is slow to import

        try:
            content = read_mat(path, ["IsT", "phisT"])
            images, table = content["IsT"], np.reshape(content["phisT"], (-1, 3, 29))
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{path}: not COFW's test file, with IsT and phisT in it: {error!r}") from error
        for number, (image, row) in enumerate(zip(images, table, strict=True)):
            read_face = partial(_one_face, lfw_points=row[:2, _COFW_POINTS].T - 1)
            yield Photo("cofw", str(number), True, partial(np.ascontiguousarray, image, np.uint8), read_face)


def _rooms(files: list[Path]) -> Iterator[Photo]:
    """Pictures of places with nobody in them."""
    for image in pictures_among(files):
        if image.parent.name.lower() in _ROOM_FOLDERS:
            read_image, read_faces = partial(read_color, image), partial(unlabelled_faces, 0)
            yield Photo("rooms", image.name, not fold_of(image.name), read_image, read_faces, True)


def _objects(files: list[Path]) -> Iterator[Photo]:
    """Things and pets, a folder for each. A fifth of them are held out, as covers that no network has seen."""
    for image in pictures_among(files):
        if {"dreambooth", "objects"} & {folder.name.lower() for folder in image.parents[1:3]}:
            name, read_faces = image.parent.name, partial(unlabelled_faces, 0)
            yield Photo("objects", name, not fold_of(name) % 5, partial(read_color, image), read_faces, True)


def _fairface_groups(files: list[Path]) -> Iterator[tuple[str, tuple[str, ...]]]:
    for table in (path for path in files if re.fullmatch(r"fairface_label_\w+\.csv", path.name.lower())):
        for name, age, sex, origin, *_ in (row for row in csv.reader(read_lines(table)) if len(row) > 3):
            yield name, (f"aged {_AGES_AS_DATES.get(age, age)}", f"sex {sex}", f"origin {origin}")


def _fairface(files: list[Path]) -> Iterator[Photo]:
    groups = dict(_fairface_groups(files))
    for image in pictures_among(files):
        if image.parent.name in ("train", "val") and re.match(r"fair.?face", image.parent.parent.name.lower()):
            name, read_face = f"{image.parent.name}/{image.name}", partial(_one_face, box=_FAIRFACE_BOX)
            is_held_out, read_image = image.parent.name == "val", partial(read_color, image)
            yield Photo("fairface", name, is_held_out, read_image, read_face, groups=groups.get(name, ()))


def _pointing_face(labels: Path) -> np.ndarray:
    with naming(labels):
        middle, sides = parse_numbers("\n".join(read_lines(labels)[-4:]), (4,), "a box's middle and size").reshape(2, 2)
    return _one_face(box=np.r_[middle - sides / 2, middle + sides / 2])


def pointing_pose(name: str) -> list[int]:
    """The person, the series, the tilt and the pan."""
    return list(map(int, _POINTING_NAME.findall(name)[0]))


def _pointing04(files: list[Path]) -> Iterator[Photo]:
    """The angles in its names are where people were told to look, which is too rough to be a label."""
    for image in pictures_among(files):
        if named := _POINTING_NAME.fullmatch(image.stem):
            is_held_out, read_face = (
                int(named[1]) > _LAST_POINTING_TRAINEE,
                partial(_pointing_face, image.with_suffix(".txt")),
            )
            yield Photo("pointing04", image.stem, is_held_out, partial(read_color, image), read_face, True)
