"""The shipped models' two stages: a search proposes heads, and looks at crops confirm and measure them."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence

from hough_pose.backends.runner import Arrays, Runner
from hough_pose.estimation.candidate import Candidate
from hough_pose.estimation.finder import Finder, Sight
from hough_pose.estimation.measurement import Measurement
from hough_pose.geometry.crop import Crop
from hough_pose.geometry.rotations import angle_between

_MOST_LOOKS = 3
_HOPELESS_LOGIT = -3.0
_BATCH = 32  # bounds the memory that a crowd takes


class SearchAndRefine(Finder):
    _DISAGREEMENT = 0.0  # the log-odds that a head loses when no two looks at it agree

    def __init__(self, refine: Runner, least_support: float) -> None:
        self._refine, self._least_support = refine, least_support

    @abstractmethod
    def _crop(self, start: Candidate, mirrored: bool, is_tracked: bool) -> Crop: ...

    @abstractmethod
    def _inputs(self, sight: Sight, crops: Sequence[Crop]) -> Arrays: ...

    @abstractmethod
    def _measurement(self, outputs: Arrays, crop: Crop, support: float) -> Measurement: ...

    @abstractmethod
    def _is_same_head(self, candidate: Candidate, found: Measurement) -> bool: ...

    @abstractmethod
    def _is_centred(self, outputs: Arrays, crop: Crop, found: Measurement) -> bool: ...

    def _is_worth_averaging(self, outputs: Arrays) -> bool:
        """Whether a first look was framed well enough to count, and not only to place the second."""
        return True

    @abstractmethod
    def _slack(self, crop: Crop) -> float:
        """The radians by which two looks may differ and still be averaged."""

    def _confirm(
        self, sight: Sight, candidates: list[Candidate], known: Sequence[Measurement], is_thorough: bool
    ) -> list[Measurement]:
        """Known heads with the support that the search now gives them, and whatever else it found."""
        renewed = []
        for found in known:
            is_own = [self._is_same_head(candidate, found) for candidate in candidates]
            supports = [one.support for one, own in zip(candidates, is_own, strict=True) if own]
            candidates = [one for one, own in zip(candidates, is_own, strict=True) if not own]
            unseen = self._least_support if is_thorough else found.support
            renewed.append(found._replace(support=max(supports, default=unseen)))
        return renewed + self.follow(sight, candidates)

    def follow(self, sight: Sight, starts: Sequence[Candidate], handedness: int = 0) -> list[Measurement]:
        parts = (starts[first : first + _BATCH] for first in range(0, len(starts), _BATCH))
        return [found for part in parts for found in self._look(sight, dict(enumerate(part)), handedness)]

    def _pass(self, network: Runner, sight: Sight, crops: Sequence[Crop]) -> list[Arrays]:
        """One run of a network, and its outputs for each crop."""
        outputs = network(**self._inputs(sight, crops)) if crops else {}
        return [{name: batch[row] for name, batch in outputs.items()} for row in range(len(crops))]

    def _look(self, sight: Sight, starts: dict[int, Candidate], handedness: int) -> list[Measurement]:
        """Each look at a head is centred on the one before and mirrors it. Two that agree are averaged."""
        results: dict[int, Measurement] = {}
        rough: set[int] = set()
        for look in range(_MOST_LOOKS):
            if not starts:
                break
            mirrored = (look % 2 == 1) != (handedness < 0)
            crops = {index: self._crop(start, mirrored, handedness != 0) for index, start in starts.items()}
            for (index, crop), own in zip(
                crops.items(), self._pass(self._refine, sight, [*crops.values()]), strict=True
            ):
                found = self._measurement(own, crop, starts.pop(index).support)
                if not look and not self._is_worth_averaging(own):
                    rough.add(index)
                has_partner = look >= (2 if index in rough else 1)
                if has_partner and angle_between(found.rotation, results[index].rotation) < self._slack(crop):
                    found = found.averaged_with(results[index])
                elif look == _MOST_LOOKS - 1:
                    found = found._replace(verdict=found.verdict - self._DISAGREEMENT)
                elif found.logit > _HOPELESS_LOGIT and not (
                    handedness and not look and found.logit > 1 and self._is_centred(own, crop, found)
                ):
                    starts[index] = found.as_candidate()
                results[index] = found
        return list(results.values())


def log_ratio(amount: float, least: float, even: float) -> float:
    """The support of a mode that gathered `amount`."""
    return math.log(max(amount, least) / even)
