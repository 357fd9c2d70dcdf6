"""Keeps account of what a run could not read, so that it can go on and say so at the end."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hough_pose.errors import InputError

_log = logging.getLogger("hough_pose")
_MOST_SKIPS_NAMED, _MOST_FILES_NAMED = 100, 10  # a fault of every frame must not bury the other messages


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


class Losses:
    """With `is_strict`, a bad frame is an error, as a measurement over a data set needs."""

    def __init__(self, is_strict: bool = False) -> None:
        self.skipped = self.left_out = 0
        self._is_strict = is_strict

    def skip(self, error: InputError) -> None:
        if self._is_strict:
            raise error
        self.skipped += 1
        if self.skipped <= _MOST_SKIPS_NAMED:
            _log.warning("skipped %s", error)
        elif self.skipped == _MOST_SKIPS_NAMED + 1:
            _log.warning("further skipped images are only counted")

    @contextmanager
    def skipping(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.skip(error)

    def leave_out(self, folder: Path, paths: Sequence[Path], noun: str, reason: str) -> None:
        if not paths:
            return
        self.left_out += len(paths)
        names = ", ".join(str(path.relative_to(folder)) for path in paths[:_MOST_FILES_NAMED])
        more = ", ..." * (len(paths) > _MOST_FILES_NAMED)
        _log.warning("%s: left out %s (%s%s): %s", folder, counted(len(paths), noun), names, more, reason)

    def summary(self) -> str:
        """The end of a command's last line."""
        skipped = f"; {counted(self.skipped, 'bad image')} skipped" * bool(self.skipped)
        return skipped + f"; {counted(self.left_out, 'item')} left out" * bool(self.left_out)
