"""A progress bar on standard error, for work that turns out to be long."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hough_pose.outputs.files import printable
from hough_pose.sources.record import Record

PATIENCE = 1.0  # seconds before the bar appears, so that short work does not wait for tqdm to load


class Progress(ExitStack):
    def __init__(self, recordings: int, is_shown: bool) -> None:
        super().__init__()
        self._recordings, self._number = recordings, 0
        self._due = time.monotonic() + PATIENCE if is_shown else float("inf")

    def over(self, records: Iterator[Record]) -> Iterator[Record]:
        self._number += 1
        bar: Any = None
        for count, record in enumerate(records):
            if bar is None and time.monotonic() >= self._due:
                bar = self._new_bar(record, count)
            yield record
            if bar is not None:
                bar.update()

    def _new_bar(self, record: Record, count: int) -> Any:
        from tqdm import tqdm
        from tqdm.contrib.logging import logging_redirect_tqdm

        self.close()  # the bar of the recording before
        self.enter_context(logging_redirect_tqdm())
        name = printable(Path(record.source).name) + f" ({self._number} of {self._recordings})" * (self._recordings > 1)
        return self.enter_context(tqdm(desc=name, total=record.expected, initial=count, unit=" frames", leave=False))
