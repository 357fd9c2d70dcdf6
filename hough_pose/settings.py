"""What a deployment may change. The node's parameters and the commands' options derive from it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from hough_pose.errors import InputError

INPUTS = {"auto": ("depth", "color"), "depth": ("depth",), "color": ("color",)}

Value = TypeVar("Value")


def setting(
    default: Value,
    description: str,
    limits: tuple[float, float] | None = None,
    choices: Sequence[str] = (),
    is_live: bool = False,
) -> Value:
    """One that `is_live` may change while frames are processed."""
    metadata = {"description": description, "limits": limits, "choices": choices, "is_live": is_live}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Settings:
    inputs: str = setting("auto", "Which images to use", choices=tuple(INPUTS))
    model: str = setting("", "A model folder; empty for the shipped model")
    device: str = setting("auto", "auto, cpu, cuda or cuda:N")
    # More threads cost more than they save on networks this small, and a robot has other uses for its cores.
    threads: int = setting(1, "Threads for each network on the CPU", (1, 64))
    # A score is a calibrated chance, so this is even odds.
    min_score: float = setting(0.5, "Heads that score less are dropped", (0.0, 1.0), is_live=True)
    # The periods avoid whole numbers of frames, so that rounding in the stamps never decides anything.
    # A search costs several tracked frames, and a wait under 0.3 s feels immediate to someone who walks up.
    search_period: float = setting(0.28, "Seconds between searches for newcomers while heads are tracked", (0.0, 60.0))
    # Only far faces need the full size of a large image, and they take seconds to come near.
    full_search_period: float = setting(1.91, "Seconds between searches of a large image at full size", (0.0, 3600.0))
    eyes: bool = setting(True, "Read the eyes in colour; without them, gaze frames and attention follow the head")
    # Long enough to fetch something, and short enough that clothes and light have not changed.
    remember_seconds: float = setting(
        30.0, "For how long someone who is gone can get their id back; 0 keeps no appearance", (0.0, 3600.0)
    )
    # People turn the head most of the way to what they look at, and the eyes the rest.
    attention_angle: float = setting(20.0, "Degrees within which someone looks at a target", (0.0, 180.0), is_live=True)
    # About twice the gaze's mean error. A narrower cone would miss the looks of people whose eyes are not average.
    eye_contact_angle: float = setting(12.0, "Degrees within which a gaze meets the camera", (0.0, 180.0), is_live=True)
    # A fixation lasts about this long, and a head that sweeps past a target less.
    attention_dwell: float = setting(
        0.3, "Seconds for which a look must hold to start or end", (0.0, 60.0), is_live=True
    )

    def __post_init__(self) -> None:
        for one in fields(self):
            value, choices, limits = getattr(self, one.name), one.metadata["choices"], one.metadata["limits"]
            if choices and value not in choices:
                raise InputError(f"{one.name} must be one of {', '.join(choices)}, not '{value}'")
            if limits and not _is_within(value, *limits):
                raise InputError(f"{one.name} must be a number from {limits[0]:g} to {limits[1]:g}, not {value}")

    @property
    def attention_radians(self) -> float:
        return math.radians(self.attention_angle)


def _is_within(value: Any, least: float, most: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and least <= value <= most
