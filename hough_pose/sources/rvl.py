"""Decodes RVL, from Wilson's "Fast Lossless Depth Image Compression", in the layout of ROS's compressedDepth.

After the width and the height come numbers of varying length. They give a count of holes, a count of readings and each
reading's difference from the one before, over and over.
"""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from hough_pose.errors import InputError
from hough_pose.geometry.camera import check_image_size

_SIZE = struct.Struct("<II")
_DAMAGED = "the RVL depth image is damaged"
_MOST_NIBBLES = 9  # of three bits each, which count the pixels of the largest image


def decode_rvl(data: Any) -> np.ndarray:
    if len(data) < _SIZE.size + 4:
        raise InputError(_DAMAGED)
    width, height = _SIZE.unpack_from(data)
    check_image_size(width, height)
    numbers = _numbers(np.frombuffer(data, "<u4", (len(data) - _SIZE.size) // 4, _SIZE.size))
    counts, index, filled = [], 0, 0  # where each pair of counts is
    while filled < width * height and index + 1 < len(numbers):
        counts.append(index)
        readings = numbers.item(index + 1)
        filled, index = filled + numbers.item(index) + readings, index + 2 + readings
    if filled != width * height or index > len(numbers):
        raise InputError(_DAMAGED)
    places = np.add.outer(counts, (0, 1)).ravel()
    is_reading = np.repeat(np.tile((False, True), len(counts)), numbers[places])
    zigzag, depth = np.delete(numbers[:index], places), np.zeros(width * height, np.uint16)
    depth[is_reading] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1), dtype=np.uint16)
    return depth.reshape(height, width)


def _numbers(words: np.ndarray) -> np.ndarray:
    """Each word holds eight nibbles, the highest first. A nibble has three bits of a number, and a bit for "more"."""
    octets = words.astype(">u4").view(np.uint8)
    nibbles = np.stack([octets >> 4, octets & 15], 1).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths, numbers = np.diff(ends, prepend=-1), nibbles[ends].astype(np.int32)
    if lengths.max(initial=0) > _MOST_NIBBLES:
        raise InputError(_DAMAGED)
    longer = np.flatnonzero(lengths > 1)
    for back in range(1, _MOST_NIBBLES):  # the lowest bits come first
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
        longer = longer[lengths[longer] > back + 1]
    return numbers
