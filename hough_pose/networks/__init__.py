"""The networks, in torch. Only the torch back end and the trainer import this package."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hough_pose.errors import InputError
from hough_pose.networks.color_refine import ColorRefine
from hough_pose.networks.color_search import ColorSearch
from hough_pose.networks.depth_refine import DepthRefine
from hough_pose.networks.depth_search import DepthSearch
from hough_pose.networks.layers import Network
from hough_pose.networks.paper import PaperColor, PaperDepth

NETWORKS: dict[str, type[Network]] = {
    "depth_search": DepthSearch,
    "depth_refine": DepthRefine,
    "color_search": ColorSearch,
    "color_refine": ColorRefine,
    "color_follow": ColorRefine,
    "paper_depth": PaperDepth,
    "paper_color": PaperColor,
}


def build_network(name: str, arguments: Mapping[str, Any]) -> Network:
    if name not in NETWORKS:
        raise InputError(f"unknown network '{name}'; there are {', '.join(NETWORKS)}")
    try:
        return NETWORKS[name](**arguments)
    except (TypeError, ValueError) as error:
        raise InputError(f"the {name} network cannot be built with {dict(arguments)}: {error}") from error
