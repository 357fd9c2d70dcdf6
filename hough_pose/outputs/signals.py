"""Handles signals for the length of a block."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


@contextmanager
def handling(numbers: Iterable[int], handler: Callable[[int], object]) -> Iterator[None]:
    """Python lets only the main thread handle signals, so in another this does nothing."""
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, lambda number, _: handler(number)) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


def unwinding() -> AbstractContextManager[None]:
    """By default the ending signals skip every `finally`, which would leave scratch folders and viewers behind."""
    unhandled = [number for number in ENDING_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    return handling(unhandled, lambda number: sys.exit(128 + number))
