"""One pass over the inputs, which loses no good frame to a bad one and accounts for the rest."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from hough_pose.commands.progress import Progress
from hough_pose.errors import InputError
from hough_pose.outputs.signals import ENDING_SIGNALS, handling
from hough_pose.sources.losses import Losses
from hough_pose.sources.record import Record, Recording

Result = TypeVar("Result")


class Run:
    def __init__(self, losses: Losses, shows_progress: bool = True) -> None:
        self.losses, self.frames = losses, 0
        self._shows_progress = shows_progress and sys.stderr.isatty()
        self._faults: list[str] = []

    def fail(self, error: Exception) -> None:
        """An input that is lost in whole or in part. The others are still read, and the command then fails."""
        self._faults.append(str(error))

    def results(
        self, recordings: Sequence[Recording], process: Callable[[Recording], Iterator[Result]]
    ) -> Generator[Result, None, None]:
        """What `process` makes of each recording, one result for a frame. With none at all, this raises."""
        with Progress(len(recordings), self._shows_progress) as progress:
            for recording in recordings:
                before = self.frames, len(self._faults)
                for result in process(replace(recording, records=progress.over(self._records(recording)))):
                    self.frames += 1
                    yield result
                if (self.frames, len(self._faults)) == before:
                    self.fail(InputError(f"{recording.path}: no frame could be read"))
        if not self.frames:
            self.check()

    def _records(self, recording: Recording) -> Iterator[Record]:
        try:
            for record in _until_stopped(recording.records) if recording.path.is_char_device() else recording.records:
                record.source = str(recording.path)
                yield record
        except (InputError, OSError) as error:
            self.fail(error)

    def check(self) -> None:
        if self._faults:
            raise InputError("\n  ".join(self._faults))


def _until_stopped(records: Iterator[Record]) -> Iterator[Record]:
    """A webcam has no end but Ctrl-C or the like, which must therefore keep the outputs."""
    signals: list[int] = []

    def stop(number: int) -> None:
        if signals:  # the camera hangs
            raise KeyboardInterrupt
        signals.append(number)

    print("reading the webcam; press Ctrl-C to finish", file=sys.stderr)
    heeded = [number for number in (signal.SIGINT, *ENDING_SIGNALS) if signal.getsignal(number) != signal.SIG_IGN]
    with handling(heeded, stop):
        for record in records:
            yield record
            if signals:
                return
