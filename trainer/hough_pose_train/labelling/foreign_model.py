"""Runs someone else's model in an environment of its own, so that its libraries cannot clash with ours."""

from __future__ import annotations

import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hough_pose.errors import InputError


class ForeignModel(NamedTuple):
    python: Path  # an interpreter that can run it
    model: Path

    def run(self, script: str, **arrays: Any) -> dict[str, np.ndarray]:
        """`script` lies beside this file, and takes the model, the arrays' file and a file to write."""
        with tempfile.TemporaryDirectory() as scratch:
            source, target = Path(scratch, "in.npz"), Path(scratch, "out.npz")
            np.savez(source, **arrays)
            command: list[Path | str] = [
                self.python,
                "-I",
                Path(__file__).with_name(script),
                self.model,
                source,
                target,
            ]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                raise InputError(f"{self.python} could not run {self.model}: {done.stderr.strip().splitlines()[-1]}")
            return dict(np.load(target))
