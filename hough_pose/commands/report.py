"""Sum up what each person did, from the JSON lines that `estimate` wrote."""

from __future__ import annotations

import argparse
import base64
import io
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np
from PIL import Image

from hough_pose.commands.common import add_overwrite_argument
from hough_pose.errors import InputError
from hough_pose.outputs.face_images import cropped_face
from hough_pose.outputs.files import check_apart, new_output, printable, writing
from hough_pose.sources.losses import Losses
from hough_pose.sources.recording import Reading, open_recordings

if TYPE_CHECKING:
    from hough_pose.study.reading import Session


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, nargs="+", help="a .jsonl file of tracked heads")
    parser.add_argument(
        "-o", "--output", type=Path, action="append", default=[],
        help="an .html page, or a .csv with a row for each person; may be repeated (default: CSV on standard output)",
    )  # fmt: skip
    parser.add_argument("--looks", type=Path, metavar="CSV", help="also write a row for each look")
    parser.add_argument("--faces", action="store_true", help="show each face on the page, cut from its recording")
    add_overwrite_argument(parser)


def _faces(session: Session) -> Iterator[tuple[str, str]]:
    """Each id, with a data URL of the frame in which that face was clearest."""
    wanted = defaultdict(list)
    for person in session.people.values():
        wanted[person.clearest[1]].append(person)
    if Path(session.source).is_char_device():
        raise InputError(f"--faces needs the recording, and {session.source} was a live camera")
    for recording in open_recordings(Path(session.source), Reading(losses=Losses())) if wanted else ():
        for record in recording.records:
            for person in wanted.pop(printable(record.name), ()):
                if (color := record.frame.color) is not None:
                    scale = color.shape[1] / (record.stored_size or color.shape[1::-1])[0]
                    box = np.multiply(person.clearest[2], scale).clip(0)
                    Image.fromarray(cropped_face(color, box)).save(content := io.BytesIO(), "JPEG", quality=85)
                    yield person.id, f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
            if not wanted:
                return


def _check_outputs(arguments: argparse.Namespace) -> Sequence[Path]:
    for path in arguments.output:
        if path.suffix.lower() not in (".html", ".htm", ".csv"):
            raise InputError(f"{path}: an output is an .html page or a .csv table")
    if arguments.looks and arguments.looks.suffix.lower() != ".csv":
        raise InputError(f"{arguments.looks}: --looks writes a .csv table")
    paths = [*arguments.output, *filter(None, [arguments.looks])]
    check_apart(paths, arguments.input)
    return paths


def run(arguments: argparse.Namespace) -> None:
    # Other commands need not wait for msgspec to load.
    from hough_pose.study import page, reading, summary, tables

    with ExitStack() as stack:
        drafts = {
            path: stack.enter_context(new_output(path, arguments.overwrite)) for path in _check_outputs(arguments)
        }
        study = [(one, summary.summaries(one)) for path in arguments.input for one in reading.read_sessions(path)]
        sessions = enumerate(session for session, _ in study if arguments.faces)
        faces = {(number, name): face for number, session in sessions for name, face in _faces(session)}
        writers: dict[str, Callable[[TextIO], None]] = {
            "looks": lambda file: tables.write_looks(file, study),
            ".csv": lambda file: tables.write_people(file, study),
            "page": lambda file: file.writelines(page.page(study, faces)),
        }
        for path, draft in drafts.items():
            with writing(path), draft.open("w", encoding="utf-8", newline="") as file:
                writers.get("looks" if path is arguments.looks else path.suffix.lower(), writers["page"])(file)
        if not arguments.output:
            writers[".csv"](sys.stdout)
