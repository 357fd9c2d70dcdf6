"""The one list of what a model can hold. It names classes by their paths, so reading it loads no torch or trainer."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, NamedTuple

from hough_pose.errors import InputError


class NetworkEntry(NamedTuple):
    module: str  # the torch network
    task: str  # the trainer's examples and losses for it


@dataclass(frozen=True)
class Component:
    """Networks that work together, and the class that runs them.

    A detector finds heads in its modality's image. An attribute runs on the heads that were found. Either is built
    from its networks' runners, in this order, and then their settings in the manifest.
    """

    modality: str
    runner: str
    networks: Mapping[str, NetworkEntry]  # by their names in manifests and recipes
    is_attribute: bool = False
    is_on_demand: bool = False  # the tracker asks for it, and it is no part of a Head
    switch: str = ""  # the field of Settings that turns it off

    def build(self, *runners: Any, **settings: Any) -> Any:
        return resolve_name(self.runner)(*runners, **settings)


def _entry(module: str, task: str) -> NetworkEntry:
    return NetworkEntry(f"hough_pose.networks.{module}", f"hough_pose_train.tasks.{task}")


_COLOR = {
    "color_search": _entry("color_search:ColorSearch", "color_search:ColorSearchTask"),
    "color_refine": _entry("color_refine:ColorRefine", "color_refine:ColorRefineTask"),
}

COMPONENTS = [
    Component(
        "depth",
        "hough_pose.detection.depth:DepthDetector",
        {
            "depth_search": _entry("depth_search:DepthSearch", "depth_search:DepthSearchTask"),
            "depth_refine": _entry("depth_refine:DepthRefine", "depth_refine:DepthRefineTask"),
        },
    ),
    Component(
        "color", "hough_pose.detection.color_cascade:ColorCascade", _COLOR | {"color_follow": _COLOR["color_refine"]}
    ),
    Component("color", "hough_pose.detection.upright_color:UprightColorDetector", _COLOR),
    Component(
        "color",
        "hough_pose.attributes.eyes:EyeReader",
        {"eyes": _entry("eyes:EyeNetwork", "eyes:EyeTask")},
        is_attribute=True,
        switch="eyes",
    ),
    Component(
        "color",
        "hough_pose.attributes.appearance:AppearanceReader",
        {"appearance": _entry("appearance:AppearanceNetwork", "appearance:AppearanceTask")},
        is_attribute=True,
        is_on_demand=True,
    ),
    Component(
        "depth",
        "hough_pose.detection.paper:PaperDepthDetector",
        {"paper_depth": _entry("paper:PaperDepth", "paper:PaperDepthTask")},
    ),
    Component(
        "color",
        "hough_pose.detection.paper:PaperColorDetector",
        {"paper_color": _entry("paper:PaperColor", "paper:PaperColorTask")},
    ),
]


def network_entry(name: str) -> NetworkEntry:
    entries = {known: entry for component in COMPONENTS for known, entry in component.networks.items()}
    if name not in entries:
        raise InputError(f"unknown network '{name}'; there are {', '.join(entries)}")
    return entries[name]


def is_attribute(network: str) -> bool:
    return any(one.is_attribute and network in one.networks for one in COMPONENTS)


def components_of(modality: str, networks: Collection[str]) -> list[Component]:
    """Shares the networks out, to the first listed component whose networks are all there."""
    left, found = set(networks), []
    for component in COMPONENTS:
        if component.modality == modality and left >= set(component.networks):
            left -= set(component.networks)
            found.append(component)
    if left or not found:
        known = "; ".join(" and ".join(one.networks) for one in COMPONENTS if one.modality == modality)
        raise InputError(f"modality '{modality}' cannot be run with {sorted(networks)}; it takes {known or 'nothing'}")
    return found
