"""Opens whichever kind of input a path holds."""

from __future__ import annotations

import mimetypes
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hough_pose.errors import InputError
from hough_pose.sources import biwi, images
from hough_pose.sources.picture_records import picture_recordings
from hough_pose.sources.record import Reading, Record, Recording

__all__ = ["Reading", "Record", "Recording", "open_recordings"]

_BAG_SUFFIXES = (".mcap", ".db3", ".bag")
_NOTE_SUFFIXES = (".json", ".jsonl", ".csv", ".txt", ".yaml", ".yml", ".md", ".html")  # no pictures are lost in these
_STREAM_FOLDERS = rf"{images.DEPTH_WORD}|{images.COLOR_WORDS}|images?"


def open_recordings(path: Path, how: Reading | None = None) -> list[Recording]:
    """One recording, or one for each sequence of a Biwi root and each video or bag of a folder."""
    how = how or Reading()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        return _open_folder(path, how)
    if path.suffix.lower() in _BAG_SUFFIXES:
        return [_bag(path, [path], how)]
    _refuse_topics(path, how)
    if biwi.is_biwi_depth(path):
        sequence = biwi.BiwiSequence(path.parent)
        numbers = [number for number in sequence.numbers if sequence.depth_path(number).name == path.name]
        return [_biwi(path, sequence, numbers, how)]
    if path.is_file() and (picture := images.identify(path)):
        return picture_recordings(path, [picture], how, is_sequence=False)
    return [_video(path, how)]


def _open_folder(folder: Path, how: Reading) -> list[Recording]:
    if (folder / "metadata.yaml").exists():
        return [_bag(folder, [folder], how)]
    entries = _listing(folder)
    bags = [path for path in entries if path.suffix.lower() in _BAG_SUFFIXES]
    # An interrupted recorder leaves no metadata.yaml, only its numbered files.
    if bags and all(re.fullmatch(rf"{re.escape(folder.resolve().name)}(_\d+)?", path.stem) for path in bags):
        return [_bag(folder, bags, how)]
    if not bags:
        _refuse_topics(folder, how)
    if sequences := list(biwi.find_sequences(folder)):
        return [_biwi(folder, sequence, sequence.numbers, how) for sequence in sequences]

    pictures = _pictures_among(entries)
    streams = [path for path in entries if path.is_dir() and re.fullmatch(_STREAM_FOLDERS, path.name.lower())]
    if pictures and len(streams) < 2:  # the folder's own pictures count, unless they lie beside rgb/ and depth/
        streams = []
    if streams:
        pictures = _pictures_among([path for stream in streams for path in _listing(stream)])
    is_sequence = any(path.name.lower() in (images.DEPTH_WORD, "rgb") for path in streams)
    recordings = picture_recordings(folder, pictures, how, is_sequence) if pictures else []

    taken = {*streams, *bags, *(picture.path for picture in pictures)}
    others = [
        path for path in [*entries, *(one for stream in streams for one in _listing(stream))] if path not in taken
    ]
    files = [path for path in others if path.is_file() and path.suffix.lower() not in _NOTE_SUFFIXES]
    # A video beside depth images is most likely an earlier output, and their calibration is not its own.
    has_depth = any(picture.is_deep and images.is_named(picture.path, images.DEPTH_WORD) for picture in pictures)
    takes_videos = "color" in how.modalities and not has_depth and not streams
    videos = [path for path in files if takes_videos and _may_be_video(path)]
    recordings += [*(_video(path, how) for path in videos), *(_bag(path, [path], how) for path in bags)]

    unread = [path for path in files if path not in videos]
    how.losses.leave_out(
        folder, unread, "file", "no format that can be read" if takes_videos else "not part of this input"
    )
    how.losses.leave_out(folder, [path for path in others if path.is_dir()], "subfolder", "give each as an input")
    if not recordings:
        raise InputError(f"{folder}: no pictures, videos, bags, Biwi frames or rgb/ and depth/ folders in this folder")
    return recordings


def _listing(folder: Path) -> list[Path]:
    """Without hidden files, and in natural order, so that 2 comes before 10."""
    paths = (path for path in folder.iterdir() if path.name[0] != ".")
    return sorted(paths, key=lambda path: (re.sub(r"\d+", lambda run: run[0].zfill(20), path.name.lower()), path.name))


def _pictures_among(paths: Sequence[Path]) -> list[images.Picture]:
    files = (path for path in paths if path.suffix.lower() not in (*_NOTE_SUFFIXES, *_BAG_SUFFIXES) and path.is_file())
    return [picture for path in files if (picture := images.identify(path))]


def _may_be_video(path: Path) -> bool:
    """A file that is named as a video counts even if it cannot be opened, so that its loss fails the run."""
    from hough_pose.sources.video import is_video  # other inputs need not wait for PyAV to load

    return (mimetypes.guess_type(path.name)[0] or "").startswith("video/") or is_video(path)


def _refuse_topics(path: Path, how: Reading) -> None:
    if how.topics:
        raise InputError(f"{path}: --topic chooses among a bag's topics, and this is no bag")


def _bag(path: Path, parts: Sequence[Path], how: Reading) -> Recording:
    from hough_pose.sources.bag import read_bag  # other inputs need not wait for rosbags to load

    return Recording(read_bag(path, parts, how), True, path, _listing(path) if path.is_dir() else [path])


def _video(path: Path, how: Reading) -> Recording:
    from hough_pose.sources.video import read_video

    if "color" not in how.modalities:
        raise InputError(f"{path}: only depth is being read, and this is no depth image or bag")
    return Recording(read_video(path, how.cameras(path.parent), how.losses), True, path, [path])


def _biwi(path: Path, sequence: biwi.BiwiSequence, numbers: Sequence[int], how: Reading) -> Recording:
    if how.camera_file:
        raise InputError(f"{path}: a Biwi sequence is calibrated by its depth.cal and rgb.cal; leave --camera out")
    prefix = sequence.folder.relative_to(path) if path.is_dir() else Path()

    def records() -> Iterator[Record]:
        for number in numbers:
            with how.losses.skipping():
                frame, truth = sequence.frame(number, how.modalities), sequence.pose(number) if how.with_truth else None
                yield Record(
                    (prefix / sequence.depth_path(number).name).as_posix(), frame, truth, expected=len(numbers)
                )

    return Recording(records(), path.is_dir(), path / prefix, _listing(sequence.folder))
