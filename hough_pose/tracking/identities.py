"""Hands out ids, and gives someone who returns theirs back. It knows only views, places and times."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from hough_pose.attributes.appearance import View

_MOST_VIEWS, _NOVEL = 24, 0.45  # kept of one person, each at least this far from the others
_CLEARLY_BETTER = 0.9  # the best match's distance, as a share of the next one's
_SAME_PLACE = 0.35  # metres: one chair
# Someone who was last seen turning away has most likely not gone, so for these seconds this distance will do.
_TURNING_ROUND, _LIKELY = 3.11, 1.35


@dataclass
class Gallery:
    """One person's latest views, from as many sides as they have shown."""

    views: deque[View] = field(default_factory=lambda: deque(maxlen=_MOST_VIEWS))

    def distance(self, view: View, is_clear_only: bool = False) -> float:
        vectors = [one.vector for one in self.views if one.is_shape == view.is_shape and one.is_clear >= is_clear_only]
        return math.sqrt(((np.array(vectors) - view.vector) ** 2).sum(1).min()) if vectors else math.inf

    def is_stranger(self, view: View, was_lost: bool) -> bool:
        """A cover changes a face's look, so one that was followed throughout is judged only by clear views."""
        return (was_lost or view.is_clear) and view.stranger_beyond < self.distance(view, view.is_clear) < math.inf

    def add(self, view: View) -> None:
        if self.distance(view, view.is_clear) > _NOVEL:
            self.views.append(view)


@dataclass
class _Person:
    gallery: Gallery
    seen_at: float
    place: np.ndarray
    was_turned_away: bool


class Identities:
    def __init__(self, id_suffix: str = "") -> None:
        self._new_ids = (f"h{number}{id_suffix}" for number in itertools.count(1))
        self._people: dict[str, _Person] = {}

    def new_id(self) -> str:
        return next(self._new_ids)

    def note(self, name: str, gallery: Gallery, stamp: float, place: np.ndarray, is_turned_away: bool) -> None:
        self._people[name] = _Person(gallery, stamp, place, is_turned_away)

    def forget(self, before: float = math.inf) -> None:
        """Those who were last seen before a stamp."""
        self._people = {name: one for name, one in self._people.items() if one.seen_at >= before}

    def drop(self, name: str) -> Gallery:
        return person.gallery if (person := self._people.pop(name, None)) else Gallery()

    def returning(
        self, view: View, stamp: float, place: np.ndarray, present: Collection[str], ignored: str = ""
    ) -> str:
        """The id of the one absent person whom the view clearly matches, or nothing."""
        ranked = sorted((one.gallery.distance(view), name) for name, one in self._people.items() if name != ignored)
        (distance, name), (runner_up, _), *_ = *ranked, (math.inf, ""), (math.inf, "")
        if distance >= _CLEARLY_BETTER * runner_up or name in present:
            return ""
        person = self._people[name]
        if view.is_shape:
            return name if distance <= 1 and math.dist(place, person.place) <= _SAME_PLACE else ""
        is_expected = person.was_turned_away and stamp - person.seen_at <= _TURNING_ROUND
        return name if distance <= (_LIKELY if is_expected else 1) else ""
