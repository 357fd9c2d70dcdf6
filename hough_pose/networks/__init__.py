"""The networks, in torch. Only the torch back end and the trainer import this package."""

from __future__ import annotations

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from hough_pose.errors import InputError
from hough_pose.models.registry import network_entry
from hough_pose.networks.layers import Network


def build_network(name: str, arguments: Mapping[str, Any]) -> Network:
    kind: type[Network] = resolve_name(network_entry(name).module)
    try:
        return kind(**arguments)
    except (TypeError, ValueError) as error:
        raise InputError(f"the {name} network cannot be built with {dict(arguments)}: {error}") from error
