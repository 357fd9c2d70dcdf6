"""Writes a model folder from a run's checkpoints."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

import safetensors.torch

from hough_pose.errors import InputError
from hough_pose.model import Model, Stage
from hough_pose.networks import build_network
from hough_pose.outputs.files import new_output
from hough_pose_train.export.card import model_card
from hough_pose_train.export.graph import to_onnx
from hough_pose_train.training.checkpoint import checkpoint_path, load_checkpoint

STAGES = ("search", "refine")
_LANDMARK_OUTPUTS = ("shape", "landmark_confidence")


def export_model(run: Path, output: Path, overwrite: bool) -> None:
    for name in STAGES:
        if not checkpoint_path(run, name).exists():
            raise InputError(f"{checkpoint_path(run, name)} is missing: train the {name} stage first")
    with new_output(output, overwrite) as folder:
        folder.mkdir()
        model = Model(folder, {})
        for name in STAGES:
            state = load_checkpoint(checkpoint_path(run, name))
            model.modalities.setdefault(state["modality"], {})[name] = _export_stage(state, folder)
        model.save_manifest()
        (folder / "README.md").write_text(model_card(model))


def _export_stage(state: dict[str, Any], folder: Path) -> Stage:
    recipe = state["stage"]
    # Half precision halves the download. Both files get the rounded weights, so the back ends agree.
    weights = {
        name.removeprefix("module."): value.half().contiguous() if value.ndim > 1 else value
        for name, value in state["average"].items()
        if name.startswith("module.")
    }
    network = build_network(recipe["network"], recipe["arguments"])
    network.load_state_dict(weights)
    knows_landmarks = any(one["data"]["synthetic_close_ups"] for one in state["history"])
    outputs = [name for name in network.outputs if knows_landmarks or name not in _LANDMARK_OUTPUTS]

    contents = {"onnx": to_onnx(network, outputs), "safetensors": safetensors.torch.save(weights)}
    files = {kind: f"{recipe['network']}.{kind}" for kind in contents}
    for kind, content in contents.items():
        (folder / files[kind]).write_bytes(content)
    training = {
        "parameters": sum(value.numel() for value in network.parameters()),
        "minutes": round(state["seconds"] / 60, 1),
        **{key: recipe[key] for key in ("batch_size", "learning_rate", "weight_decay")},
        **{key: state[key] for key in ("seed", "history")},
    }
    sha256 = {kind: hashlib.sha256(content).hexdigest() for kind, content in contents.items()}
    return Stage(recipe["network"], recipe["arguments"], recipe["settings"], outputs, files, sha256, training)
