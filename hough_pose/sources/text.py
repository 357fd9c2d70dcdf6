"""Numbers from the small text files that data sets and calibrations come in."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from hough_pose.errors import InputError, naming


def read_lines(path: Path) -> list[str]:
    """Without `#` comments, margins and empty lines."""
    try:
        text = re.sub(r"#.*", "", path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the file is not UTF-8 text") from error
    return [line.strip() for line in text.splitlines() if line.strip(" \t,;")]


def parse_numbers(text: str, counts: tuple[int, ...], meaning: str) -> np.ndarray:
    """Numbers between spaces, commas or semicolons. There must be one of `counts` of them."""
    try:
        numbers = np.array([float(word) for word in re.findall(r"[^\s,;]+", text)])
    except ValueError as error:
        raise InputError(str(error)) from error
    if len(numbers) not in counts:
        hint = "; decimals need a point, not a comma" if len(numbers) > max(counts) and "," in text else ""
        raise InputError(f"expected {counts[-1]} numbers ({meaning}) but found {len(numbers)}{hint}")
    if not np.isfinite(numbers).all():
        raise InputError("a value is not finite")
    return numbers


def read_numbers(path: Path, counts: tuple[int, ...], meaning: str) -> np.ndarray:
    text = "\n".join(read_lines(path))
    with naming(path):
        return parse_numbers(text, counts, meaning)
