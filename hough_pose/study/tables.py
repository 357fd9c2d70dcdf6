"""A study as CSV: a row for each person, or for each look."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from typing import TextIO

from hough_pose.outputs.tables import as_text
from hough_pose.study.reading import Session
from hough_pose.study.summary import Summary

Study = Sequence[tuple[Session, Sequence[Summary]]]


def _rounded(value: float | None) -> float | None:
    return value if value is None else round(value, 4)


def write_people(file: TextIO, study: Study) -> None:
    rows = [
        {"source": as_text(session.source), "id": as_text(one.person.id)}
        | {name: _rounded(value) for name, value in one.figures.items()}
        | {
            f"{name}_at_{target}": _rounded(value)
            for target, some in one.targets.items()
            for name, value in some.items()
        }
        for session, people in study
        for one in people
    ]
    writer = csv.DictWriter(file, {"source": 0, "id": 0} | {name: 0 for row in rows for name in row})
    writer.writeheader()
    writer.writerows(rows)


def write_looks(file: TextIO, study: Study) -> None:
    writer = csv.writer(file)
    writer.writerow(("source", "id", "target", "start", "end", "decided_by"))
    for session, people in study:
        for one in people:
            who = as_text(session.source), as_text(one.person.id)
            writer.writerows(
                (*who, as_text(target), _rounded(start), _rounded(end), by) for target, start, end, by in one.looks
            )
