"""Writes a model folder from a run's checkpoints."""

from __future__ import annotations

import hashlib
import itertools
import re
from pathlib import Path
from typing import Any

import safetensors.torch
import yaml

from hough_pose.errors import InputError
from hough_pose.models.manifest import Model, Stage
from hough_pose.models.registry import components_of, is_attribute
from hough_pose.networks import build_network
from hough_pose.networks.layers import Network
from hough_pose.outputs.files import new_output
from hough_pose_train.data import open_data
from hough_pose_train.export.card import model_card, terms_of
from hough_pose_train.export.graph import to_onnx
from hough_pose_train.export.quantise import quantised
from hough_pose_train.teacher import TEACHER
from hough_pose_train.training.batches import Batches, stage_task
from hough_pose_train.training.checkpoint import load_checkpoint
from hough_pose_train.training.recipe import RECIPE_FILE, open_model

_LANDMARK_OUTPUTS = ("shape", "landmark_confidence")
_CALIBRATION_BATCHES, _CALIBRATION_BATCH = 32, 4


def export_model(
    run: Path, output: Path, overwrite: bool, data: Path | None = None, onto: str = "", report: Path | None = None
) -> None:
    """What the run did not train comes from the model `onto`, or from the one that it was fine-tuned from.

    Without `data` to measure their ranges on, the graphs are not quantised.
    """
    states = {path.stem: load_checkpoint(path) for path in (run / "checkpoints").glob("*.pt")}
    if not states:
        raise InputError(f"{run / 'checkpoints'} holds no checkpoint")
    first = next(iter(states.values()))
    base = open_model(onto or first["init"]) if onto or first.get("init") else Model(run, {})
    if first["stage"]["network"] == TEACHER:
        raise InputError(f"{run} holds a teacher, which only labels photos: see `label`")
    modality, trained = first["modality"], {name: state["stage"]["network"] for name, state in states.items()}
    planned = yaml.safe_load(path.read_bytes())["stages"] if (path := run / RECIPE_FILE).exists() else {}
    kept = _kept_stages(base, modality, {*trained.values(), *(stage["network"] for stage in planned.values())})
    networks = {name: stage.network for name, stage in kept.items()} | trained
    if missing := {stage["network"] for stage in planned.values()} - set(networks.values()):
        raise InputError(f"{run / 'checkpoints'} lacks the {missing.pop()} network: train that stage first")
    components = components_of(modality, list(networks.values()))
    if all(component.is_attribute for component in components):
        raise InputError(f"{run} trained a per-face stage, which needs a model to find faces: export it --onto one")
    names = {network: name for name, network in networks.items()}

    with new_output(output, overwrite) as folder:
        folder.mkdir()
        model = Model(folder, {modality: dict(stages) for modality, stages in base.modalities.items()})
        model.modalities[modality] = {
            name: _export_stage(states[name], folder, data) if name in states else kept[name]
            for name in (names[network] for component in components for network in component.networks)
        }
        model.terms.update({name: terms_of(stages) for name, stages in model.modalities.items()})
        for stage in (stage for stages in model.modalities.values() for stage in stages.values()):
            for kind, name in stage.files.items():
                if not (folder / name).exists():
                    (folder / name).write_bytes(base.read(stage, kind))
        model.save_manifest()
        (folder / "README.md").write_text(model_card(model, report))


def _kept_stages(base: Model, modality: str, wanted: set[str]) -> dict[str, Stage]:
    """A run of another detector replaces the base's, and everything else stays."""
    stages = base.modalities.get(modality, {})
    if all(map(is_attribute, wanted)):
        return dict(stages)
    return {name: one for name, one in stages.items() if one.network in wanted or is_attribute(one.network)}


def _export_stage(state: dict[str, Any], folder: Path, data: Path | None) -> Stage:
    recipe = state["stage"]
    # Half precision halves the download. Both files start from the rounded weights, so the back ends agree.
    weights = {
        name.removeprefix("module."): value.half().contiguous() if value.ndim > 1 else value
        for name, value in state["average"].items()
        if name.startswith("module.")
    }
    network = build_network(recipe["network"], recipe["arguments"])
    network.load_state_dict(weights)
    knows_landmarks = state["modality"] == "color" or any(
        one["data"].get("synthetic_close_ups") or one["data"].get("own_landmarks") for one in state["history"]
    )
    outputs = [name for name in network.outputs if knows_landmarks or name not in _LANDMARK_OUTPUTS]

    graph, is_int8 = to_onnx(network, outputs), bool(data and recipe.get("int8"))
    if data and is_int8:
        graph = quantised(graph, _calibration(network, state, data))
    contents = {"onnx": graph, "safetensors": safetensors.torch.save(weights)}
    files = {kind: f"{recipe['network']}.{kind}" for kind in contents}
    for kind, content in contents.items():
        (folder / files[kind]).write_bytes(content)
    training: dict[str, Any] = {
        "parameters": sum(value.numel() for value in network.parameters()),
        "minutes": round(state["seconds"] / 60, 1),
        "int8": is_int8,
        **{key: recipe[key] for key in ("batch_size", "learning_rate", "weight_decay", "echoes") if key in recipe},
        **{key: state[key] for key in ("device", "seed", "fold", "without") if key in state},
        "history": _history(state),
    }
    sha256 = {kind: hashlib.sha256(content).hexdigest() for kind, content in contents.items()}
    return Stage(
        recipe["network"],
        recipe["arguments"],
        {**recipe["settings"], **network.geometry},
        outputs,
        files,
        sha256,
        training,
    )


def _history(state: dict[str, Any]) -> list[dict[str, Any]]:
    """With only those kinds of the data folder's pictures that the stage's task draws from."""
    task = stage_task(state["stage"]["network"], state["stage"].get("task", {}))
    kinds = re.compile(getattr(task, "draws_from", r"(?!.*_eyes$).*"))
    return [
        one | {"data": {kind: count for kind, count in one["data"].items() if kinds.fullmatch(kind)}}
        for one in state["history"]
    ]


def _calibration(network: Network, state: dict[str, Any], data: Path) -> list[dict[str, Any]]:
    dataset = open_data(state["modality"], data, state.get("fold", 0), state.get("without", ()))
    batches = Batches(
        stage_task(state["stage"]["network"], state["stage"].get("task", {})), dataset, _CALIBRATION_BATCH, (0,)
    )
    kinds = {name: example.numpy().dtype for name, example in network.example_inputs().items()}
    return [
        {name: batch[name].astype(kind) for name, kind in kinds.items()}
        for batch in itertools.islice(batches, _CALIBRATION_BATCHES)
    ]
