"""Outputs that appear whole or not at all."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hough_pose.errors import InputError


@contextmanager
def new_output(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yields a scratch path for a file or folder, which moves to `path` if the block succeeds."""
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists; choose another name or pass --overwrite")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        yield draft
        if draft.is_dir() and path.is_dir():
            # Replacing a whole folder would also delete whatever else the user keeps in it.
            for entry in draft.iterdir():
                entry.replace(path / entry.name)
        else:
            draft.replace(path)
