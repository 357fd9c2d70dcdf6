"""The topics of known camera drivers, from config/cameras.yaml."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

Topics = dict[str, str]  # by modality


class Layout(NamedTuple):
    preset: str
    topics: Topics


@cache
def layouts() -> list[Layout]:
    places = ("share/hough_pose_ros/config/cameras.yaml", "config/cameras.yaml")  # installed, or in a checkout
    paths = (folder / place for folder in Path(__file__).parents for place in places)
    presets = yaml.safe_load(next(filter(Path.is_file, paths)).read_bytes())
    return [Layout(name, topics) for name, entries in presets.items() for topics in entries]


def preset_names() -> list[str]:
    return list(dict.fromkeys(layout.preset for layout in layouts()))


def likeliest(candidates: Sequence[Layout], is_published: Callable[[str], bool]) -> list[Layout]:
    """The layouts of which most topics are there. More than one means that there are several cameras."""
    present: dict[frozenset[str], Layout] = {}
    for layout in candidates:
        present.setdefault(frozenset(filter(is_published, layout.topics.values())), layout)
    return [layout for seen, layout in present.items() if seen and not any(seen < more for more in present)]
