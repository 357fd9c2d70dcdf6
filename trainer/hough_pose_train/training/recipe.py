"""Recipes: the YAML files that say what to train."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hough_pose.errors import InputError

_BUILT_IN = Path(__file__).parents[1] / "recipes"
_STAGES = {"depth": {"search": "depth_search", "refine": "depth_refine"}, "color": {"search": "color_search", "refine": "color_refine"}}


@dataclass
class StageRecipe:
    network: str
    arguments: dict[str, Any]
    settings: dict[str, float]  # copied to the model's manifest, for the estimator
    share: float
    batch_size: int
    learning_rate: float
    weight_decay: float


@dataclass
class Recipe:
    modality: str
    minutes: float
    seed: int
    device: str
    stages: dict[str, StageRecipe]


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """`name` is a built-in recipe or a file, and overrides are `key.path=value`."""
    built_in = {path.stem: path for path in _BUILT_IN.glob("*.yaml")}
    path = built_in.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"'{name}' is neither a recipe file nor one of: {', '.join(sorted(built_in))}")
    try:
        written = OmegaConf.create(yaml.safe_load(path.read_bytes()) or {})
        recipe = OmegaConf.to_object(
            OmegaConf.merge(OmegaConf.structured(Recipe), written, OmegaConf.from_dotlist(list(overrides)))
        )
    except (OmegaConfBaseException, yaml.YAMLError, TypeError) as error:
        raise InputError(f"recipe {path}: {error}") from error
    assert isinstance(recipe, Recipe)
    networks = {stage: values.network for stage, values in recipe.stages.items()}
    if networks != _STAGES.get(recipe.modality):
        raise InputError(f"recipe {path}: modality '{recipe.modality}' with {networks} is not one of {_STAGES}")
    amounts = {"minutes": recipe.minutes}
    for stage, values in recipe.stages.items():
        amounts |= {f"stages.{stage}.{key}": getattr(values, key) for key in ("share", "batch_size", "learning_rate")}
    for key, value in amounts.items():
        if not value > 0:
            raise InputError(f"recipe {path}: {key} must be more than 0, not {value}")
    return recipe
