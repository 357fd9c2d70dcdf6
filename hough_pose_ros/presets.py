"""The topics of known camera drivers, from config/cameras.yaml."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path

import yaml

Topics = dict[str, str]  # by modality

OWN_TOPICS: Topics = {"depth": "depth/image", "color": "color/image"}


@cache
def presets() -> dict[str, Topics]:
    places = ("share/hough_pose_ros/config/cameras.yaml", "config/cameras.yaml")  # installed, or in a checkout
    paths = (folder / place for folder in Path(__file__).parents for place in places)
    loaded: dict[str, Topics] = yaml.safe_load(next(filter(Path.is_file, paths)).read_bytes())
    return loaded


def likeliest(modalities: list[str], is_published: Callable[[str], bool]) -> list[str]:
    """The presets of which most topics are there. More than one means that there are several cameras."""
    present = {
        name: {topics[kind] for kind in modalities if kind in topics and is_published(topics[kind])}
        for name, topics in presets().items()
    }
    cameras = {
        frozenset(seen): name
        for name, seen in present.items()
        if seen and not any(seen < more for more in present.values())
    }
    return sorted(cameras.values())
