"""A training run: a folder of checkpoints that ends with a model in it."""

from __future__ import annotations

import ctypes
import json
import platform
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import cv2
import yaml

from hough_pose.errors import InputError
from hough_pose.models.manifest import MANIFEST
from hough_pose.models.registry import components_of
from hough_pose_train.data import open_data
from hough_pose_train.export.folder import export_model
from hough_pose_train.teacher import TEACHER
from hough_pose_train.training.checkpoint import checkpoint_path, load_checkpoint
from hough_pose_train.training.distributed import distributed_context
from hough_pose_train.training.loop import train_stage
from hough_pose_train.training.recipe import RECIPE_FILE, Recipe

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def train(recipe: Recipe, data: Path, run: Path, stages: Sequence[str] = (), workers: int = 0) -> None:
    """Trains the named stages, or all. The model is exported once every stage has weights."""
    if unknown := set(stages) - set(recipe.stages):
        raise InputError(f"the recipe has no stage {', '.join(unknown)}; it has {', '.join(recipe.stages)}")
    if (run / "model" / MANIFEST).exists() and not any(checkpoint_path(run, name).exists() for name in recipe.stages):
        raise InputError(
            f"{run / 'model'} did not come from a run in this folder, and would be replaced; choose another --out"
        )
    spent = _resume(recipe, run)
    stages = stages or list(recipe.stages)
    left = [name for name in stages if spent.get(name, 0) < recipe.minutes * 60 * recipe.stages[name].share]
    if not left and (run / "model" / MANIFEST).exists():
        print(f"The run's {recipe.minutes:g} minutes are spent, so nothing was trained. A larger --minutes extends it.")
        return
    _reuse_freed_memory()
    cv2.setNumThreads(1)
    with distributed_context(recipe.device) as context:
        dataset = open_data(recipe.modality, data, recipe.fold, recipe.without)
        if context.is_main and left:
            run.mkdir(parents=True, exist_ok=True)
            (run / RECIPE_FILE).write_text(yaml.safe_dump(asdict(recipe), sort_keys=False))
            (run / "run-data.json").write_text(json.dumps({"folder": str(data.resolve()), **dataset.summary}) + "\n")
        for name in left:
            train_stage(recipe, name, dataset, run, context, workers)
    networks = [stage.network for stage in recipe.stages.values()]
    if networks == [TEACHER]:
        print(f"The teacher is in {run}, for `label`")
    elif not recipe.init and all(one.is_attribute for one in components_of(recipe.modality, networks)):
        print(f"The stage is in {run}, to `export` --onto a model")
    elif context.is_main and (recipe.init or all(checkpoint_path(run, name).exists() for name in recipe.stages)):
        export_model(run, run / "model", overwrite=True, data=data)
        print(f"The model is in {run / 'model'}")


def _resume(recipe: Recipe, run: Path) -> dict[str, float]:
    """The seconds that each stage has had. The recipe must be the run's own, and takes over the run's `init`."""
    spent = {}
    for path in sorted((run / "checkpoints").glob("*.pt")):
        saved, stage = load_checkpoint(path), recipe.stages.get(path.stem)
        held, began = (saved["stage"]["network"], saved["stage"]["arguments"]), saved.get("init", "")
        if not stage or held != (stage.network, stage.arguments):
            raise InputError(f"{path} holds another network, {held}; choose another --out")
        if (saved.get("fold", 0), saved.get("without", [])) != (recipe.fold, recipe.without):
            raise InputError(f"{path} was trained on another split; choose another --out")
        if recipe.init not in ("", began):
            raise InputError(f"{path} began from {began or 'random weights'}, not {recipe.init}; choose another --out")
        recipe.init, spent[path.stem] = began, saved["seconds"]
    return spent


def _reuse_freed_memory() -> None:
    """glibc hands every large tensor back to the kernel, and faulting them in again takes a fifth of a CPU step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
