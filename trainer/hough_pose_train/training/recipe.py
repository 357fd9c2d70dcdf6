"""Recipes: the YAML files that say what to train."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hough_pose.errors import InputError, naming
from hough_pose.models.manifest import Model
from hough_pose.models.registry import components_of, is_attribute
from hough_pose_train.teacher import TEACHER
from hough_pose_train.training.optimizer import OPTIMIZERS

RECIPE_FILE = "run-recipe.yaml"
_BUILT_IN = Path(__file__).parents[1] / "recipes"


@dataclass
class StageRecipe:
    network: str
    arguments: dict[str, Any]
    settings: dict[str, float]  # copied to the model's manifest, for the estimator
    share: float
    batch_size: int
    learning_rate: float
    weight_decay: float
    optimizer: str = "muon"
    loss_weights: dict[str, float] = field(default_factory=dict)
    task: dict[str, Any] = field(default_factory=dict)  # how its examples are made
    int8: bool = False
    echoes: int = 1  # how often each example is trained on; more than 1 keeps a GPU busy


@dataclass
class Recipe:
    modality: str
    minutes: float
    seed: int
    device: str
    stages: dict[str, StageRecipe]
    init: str = ""  # a model to fine-tune: a folder, or `shipped`
    fine_tuning_rate: float = 0.1  # as a share of each stage's learning rate
    preserve: bool = True  # when fine-tuning, keep the landmarks and batch statistics near the original's
    fold: int = 0  # of LFW, to leave out
    without: list[str] = field(default_factory=list)  # Biwi sequences to leave out


def open_model(name: str) -> Model:
    return Model.open(None if name == "shipped" else name)


def _continuing(written: dict[str, Any], run: Path | None, init: str) -> dict[str, Any]:
    """A built-in recipe with the networks of the run or the model that it goes on from. Releases differ in those."""
    if run and (run / RECIPE_FILE).exists() and any((run / "checkpoints").glob("*.pt")):
        theirs = yaml.safe_load((run / RECIPE_FILE).read_bytes())["stages"]
    elif init:
        theirs = {
            name: asdict(stage) for name, stage in open_model(init).modalities.get(written["modality"], {}).items()
        }
    else:
        return written
    ours = written["stages"]
    # A model's per-face stages and its detector are trained apart.
    is_apart = any(is_attribute(stage["network"]) for stage in ours.values())
    theirs = {name: stage for name, stage in theirs.items() if is_attribute(stage["network"]) == is_apart}
    if not theirs or any(ours.get(name, {}).get("network") != stage["network"] for name, stage in theirs.items()):
        return written
    total = sum(ours[name]["share"] for name in theirs)
    for name, stage in theirs.items():
        ours[name] |= {key: stage[key] for key in ("arguments", "settings")}
        ours[name]["share"] = stage.get("share", ours[name]["share"] / total)
    if written["modality"] == "color" and list(theirs) == ["search", "refine"]:
        ours["search"]["task"] = {"every_roll": False}
    return written | {"stages": {name: ours[name] for name in theirs}}


def load_recipe(name: str, overrides: Sequence[str] = (), run: Path | None = None, init: str = "") -> Recipe:
    """`name` is a built-in recipe or a file, and overrides are `key.path=value`."""
    built_in = {path.stem: path for path in _BUILT_IN.glob("*.yaml")}
    path = built_in.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"'{name}' is neither a recipe file nor one of: {', '.join(sorted(built_in))}")
    try:
        content = yaml.safe_load(path.read_bytes()) or {}
        written = OmegaConf.create(_continuing(content, run, init) if name in built_in else content)
        recipe = OmegaConf.to_object(
            OmegaConf.merge(OmegaConf.structured(Recipe), written, OmegaConf.from_dotlist(list(overrides)))
        )
    except (OmegaConfBaseException, yaml.YAMLError, TypeError) as error:
        raise InputError(f"recipe {path}: {error}") from error
    assert isinstance(recipe, Recipe)
    recipe.init = init or recipe.init
    if (networks := [values.network for values in recipe.stages.values()]) != [TEACHER]:
        with naming(f"recipe {path}"):
            components_of(recipe.modality, networks)
    if unknown := {values.optimizer for values in recipe.stages.values()} - set(OPTIMIZERS):
        raise InputError(f"recipe {path}: there is no optimizer '{unknown.pop()}', only {', '.join(OPTIMIZERS)}")
    amounts = {"minutes": recipe.minutes}
    for stage, values in recipe.stages.items():
        amounts |= {
            f"stages.{stage}.{key}": getattr(values, key) for key in ("share", "batch_size", "learning_rate", "echoes")
        }
    for key, value in amounts.items():
        if not value > 0:
            raise InputError(f"recipe {path}: {key} must be more than 0, not {value}")
    return recipe
