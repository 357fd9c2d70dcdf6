"""A stage's whole training state, in one file that is replaced atomically."""

from __future__ import annotations

import pickle
from pathlib import Path
from typing import Any

import torch

from hough_pose.errors import InputError
from hough_pose.outputs.files import new_output

FORMAT_VERSION = 1


def checkpoint_path(run: Path, stage: str) -> Path:
    return run / "checkpoints" / f"{stage}.pt"


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    with new_output(path, overwrite=True) as draft:
        torch.save({"format_version": FORMAT_VERSION, **state}, draft)


def load_checkpoint(path: Path) -> dict[str, Any]:
    try:
        state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{path}: the checkpoint is damaged: {error}") from error
    if state.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{path}: checkpoint format {state.get('format_version')} is not the {FORMAT_VERSION} read here"
        )
    return state
