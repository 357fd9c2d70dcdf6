"""Opens a run's outputs, each by the ending of its name."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Protocol, TextIO

from hough_pose.errors import InputError, naming
from hough_pose.outputs.files import new_output, writing
from hough_pose.outputs.labelled_folder import LabelledFolder
from hough_pose.outputs.pictures import OnePicture, PictureFolder
from hough_pose.outputs.tables import Csv, JsonLines
from hough_pose.pipeline import Result
from hough_pose.sources.record import Record

KINDS = "a .jsonl or .csv table, a video such as .mp4, Rerun's .rrd, a .png for one photo, or a folder for PNGs"
_TABLES: dict[str, type[JsonLines | Csv]] = {".jsonl": JsonLines, ".csv": Csv}


class Writer(Protocol):
    def write(self, record: Record, result: Result) -> None: ...


@contextmanager
def open_outputs(
    paths: Sequence[Path], overwrite: bool, labels: Path | None = None
) -> Iterator[Callable[[Record, Result], None]]:
    """Yields what writes a frame to all of them, or with no paths to standard output. If one fails, none appears."""
    with ExitStack() as stack:
        outputs = [(path, *_open(stack, path, overwrite)) for path in paths]
        if labels:
            if labels.exists():  # even with --overwrite, since it may hold corrections
                raise InputError(f"{labels} already exists; --labels takes a new folder")
            folder = LabelledFolder(stack.enter_context(new_output(labels)))
            outputs.append((labels, folder, folder.finish))
        standard = None if outputs else JsonLines(sys.stdout)

        def write(record: Record, result: Result) -> None:
            if standard:
                standard.write(record, result)
                sys.stdout.flush()  # a webcam's reader wants each line at once
            for path, writer, _ in outputs:
                with naming(path), writing(path):
                    writer.write(record, result)

        yield write
        for path, _, finish in outputs:
            with naming(path), writing(path):
                finish()


def _open(stack: ExitStack, path: Path, overwrite: bool) -> tuple[Writer, Callable[[], None]]:
    """The writer, and what completes its file."""
    suffix = path.suffix.lower()
    if path.exists() and not (path.is_file() if suffix else path.is_dir()):
        raise InputError(f"{path} already exists, and is not a {'file' if suffix else 'folder'}; an output is {KINDS}")
    draft = stack.enter_context(new_output(path, overwrite))
    if suffix in _TABLES:
        file = draft.open("w", encoding="utf-8", newline="")
        stack.callback(_discard, file)
        return _TABLES[suffix](file), file.close
    if suffix in ("", ".png"):
        return (OnePicture if suffix else PictureFolder)(draft), lambda: None

    if suffix == ".rrd":
        from hough_pose.outputs.scene import Scene  # Rerun is optional

        scene = stack.enter_context(closing(Scene(draft)))
        return scene, scene.flush

    from hough_pose.outputs.video import Video  # other outputs need not wait for PyAV to load

    try:
        video = stack.enter_context(closing(Video(draft)))
    except InputError as error:
        raise InputError(f"{path}: {error}; an output is {KINDS}") from error
    return video, video.finish


def _discard(file: TextIO) -> None:
    with suppress(OSError):  # on a full disk, this would hide the error that names the output
        file.close()
