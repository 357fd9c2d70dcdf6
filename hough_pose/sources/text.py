"""Numbers from the small text files that data sets and calibrations come in."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from hough_pose.errors import InputError


def read_numbers(path: Path, counts: tuple[int, ...], meaning: str) -> np.ndarray:
    """Numbers between spaces, commas or semicolons, with `#` comments. There must be one of `counts` of them."""
    try:
        text = re.sub(r"#.*", "", path.read_text("utf-8-sig"))
        numbers = np.array([float(word) for word in re.findall(r"[^\s,;]+", text)])
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the file is not UTF-8 text") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    if len(numbers) not in counts:
        hint = "; decimals need a point, not a comma" if len(numbers) > max(counts) and "," in text else ""
        raise InputError(f"{path}: expected {counts[-1]} numbers ({meaning}) but found {len(numbers)}{hint}")
    if not np.isfinite(numbers).all():
        raise InputError(f"{path}: a value is not finite")
    return numbers
