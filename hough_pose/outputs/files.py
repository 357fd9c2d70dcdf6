"""Outputs that appear whole or not at all, and never in an input's place."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hough_pose.errors import InputError
from hough_pose.outputs.signals import unwinding


@contextmanager
def new_output(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yields a scratch path for a file or folder, which moves to `path` if the block succeeds."""
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists; choose another name or pass --overwrite")
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    with unwinding():
        with writing(path):
            scratch = tempfile.TemporaryDirectory(prefix=".partial-", dir=nearest)
        with scratch:
            draft = Path(scratch.name, path.resolve().name if path.name in ("", "..") else path.name)
            yield draft
            with writing(path):
                _move(draft, path)


def _move(draft: Path, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if draft.is_dir() and path.is_dir():
        # Replacing a whole folder would also delete whatever else the user keeps in it.
        for entry in draft.iterdir():
            entry.replace(path / entry.name)
    else:
        draft.replace(path)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Puts the output's own name on an error such as a full disk, in place of its draft's."""
    try:
        yield
    except OSError as error:
        raise OSError(f"{path} cannot be written: {error.strerror or error}") from error


def check_apart(outputs: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Refuses an output that is an input, under whichever name or link, or is a folder that holds one."""
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("the same output is named twice")
    existing = {_identity(path): path for path in outputs if path.exists()}
    for source in inputs if existing else ():
        for path in (source, source.parent, source.resolve().parent):
            if path.exists() and (output := existing.get(_identity(path))):
                relation = "is" if path is source else "holds"
                raise InputError(f"the output {output} {relation} the input {source}; choose another name")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def printable(name: str | Path) -> str:
    """With the bytes of a file name that are not UTF-8 as escapes such as \\xe9."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")
