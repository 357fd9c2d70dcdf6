"""Labelled data sets, each read in its own layout."""

from collections.abc import Collection
from pathlib import Path

from hough_pose.errors import InputError
from hough_pose_train.data.dataset import Dataset
from hough_pose_train.data.pictures import Pictures

TrainingData = Dataset | Pictures


def open_data(modality: str, root: Path, fold: int = 0, without: Collection[str] = ()) -> TrainingData:
    """`fold` of LFW and the Biwi sequences named in `without` are left out."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    return Dataset(root, without) if modality == "depth" else Pictures(root, fold)
