"""The error for faults that the user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, image, calibration, model or setting is unusable. The message names it and the cause."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Puts the file or topic at fault before the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
