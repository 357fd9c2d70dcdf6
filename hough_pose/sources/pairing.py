"""Decides which of a folder's pictures are depth, and which colour image goes with each."""

from __future__ import annotations

import bisect
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from hough_pose.errors import InputError
from hough_pose.sources.images import COLOR_WORDS, DEPTH_WORD, INFRARED_WORDS, Picture, is_named, moment_of
from hough_pose.sources.record import Reading

_SAME_MOMENT = 0.07  # seconds, as between a bag's stamps
_EPOCH_DIGITS = 10  # of the whole seconds since 1970
INFRARED_HINT = "16-bit images are taken as depth; if they are infrared or grey photos, pass --inputs color"


class Pair(NamedTuple):
    depth: Picture | None
    color: Picture | None

    @property
    def lead(self) -> Picture:
        lead = self.depth or self.color
        assert lead
        return lead


def time_in_name(path: Path) -> float | None:
    """The seconds in a name such as TUM's 1305031102.175304, or in milli-, micro- or nanoseconds since 1970."""
    moment = moment_of(path)
    if re.fullmatch(r"\d+\.\d{3,}", moment):
        return float(moment)
    if re.fullmatch(r"\d{13}|\d{16}|\d{19}", moment):
        return int(moment) / 10 ** (len(moment) - _EPOCH_DIGITS)
    return None


def pair_pictures(folder: Path, pictures: Sequence[Picture], how: Reading) -> list[Pair]:
    """Each depth image with its colour image, or if there is no depth each picture. The rest are reported."""
    named = [one for one in pictures if one.is_deep and is_named(one.path, DEPTH_WORD)]
    if "depth" not in how.modalities:
        colors = [one for one in pictures if not (named and is_named(one.path, DEPTH_WORD))]
        if not colors:
            raise InputError(f"{folder}: there are no colour images; the pictures are named as depth")
        return [Pair(None, one) for one in colors]
    depths = named or [one for one in pictures if one.is_deep and not is_named(one.path, INFRARED_WORDS)]
    if "color" not in how.modalities:
        return [Pair(one, None) for one in depths or pictures]  # reading an 8-bit picture as depth says what is wrong
    if not depths:
        return [Pair(None, one) for one in pictures]

    # An 8-bit picture named as depth is a preview of it.
    colors = [one for one in pictures if not is_named(one.path, DEPTH_WORD) and _may_be_color(one)]
    partner_of = _partners(colors)
    pairs = [Pair(one, partner_of(one.path)) for one in depths]
    used = {one for pair in pairs for one in pair}
    reason = "a depth image takes one colour image, of the same name or time" + f"; {INFRARED_HINT}" * (not named)
    how.losses.leave_out(folder, [one.path for one in pictures if one not in used], "picture", reason)
    return pairs


def _may_be_color(picture: Picture) -> bool:
    return not picture.is_deep or is_named(picture.path, INFRARED_WORDS)


def _words_of(path: Path) -> str:
    return re.sub(r"[-_. ]+", " ", moment_of(path))


def _partners(colors: Sequence[Picture]) -> Callable[[Path], Picture | None]:
    by_moment: dict[str, Picture] = {}
    for one in sorted(
        colors, key=lambda one: (not is_named(one.path, COLOR_WORDS), is_named(one.path, INFRARED_WORDS))
    ):
        by_moment.setdefault(_words_of(one.path), one)
    by_time = {time: one for one in by_moment.values() if (time := time_in_name(one.path)) is not None}
    times = sorted(by_time)

    def partner_of(depth: Path) -> Picture | None:
        if not times or (time := time_in_name(depth)) is None:
            return by_moment.get(_words_of(depth))
        after = bisect.bisect(times, time)
        nearest = min(times[max(after - 1, 0) : after + 1], key=lambda other: abs(other - time))
        return by_time[nearest] if abs(nearest - time) <= _SAME_MOMENT else None

    return partner_of
