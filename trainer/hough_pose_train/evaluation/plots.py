"""Error curves, and the sheet of the worst cases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hough_pose.geometry.rotations import angle_between
from hough_pose_train.evaluation.synthetic import LEAST_VISIBLE, Case, tabulate
from hough_pose_train.sheets import picture, save_sheet

_AXES = {
    "distance": ("distance (m), heads within 90° of frontal", np.linspace(0.4, 4, 10)),
    "off_frontal": ("yaw and pitch from frontal (°)", np.linspace(0, 180, 10)),
    "visible": ("share of the head that is not hidden", np.linspace(0.2, 1.0001, 9)),
}
_WORST_OF_EACH = 16


def save_curves(cases: Mapping[str, Sequence[Case]], path: Path) -> None:
    figure = Figure((13, 7), layout="constrained")
    panels = figure.subplots(2, len(_AXES), sharex="col", sharey="row")
    for sensor, table in ((sensor, tabulate(some)) for sensor, some in cases.items()):
        for (errors, recall), (column, (title, edges)) in zip(panels.T, _AXES.items(), strict=True):
            rows = table if column == "visible" else table[table["visible"] >= LEAST_VISIBLE]
            rows = rows[rows["off_frontal"] <= 90] if column == "distance" else rows
            bins = [rows[np.digitize(rows[column], edges) == index] for index in range(1, len(edges))]
            bins = [some for some in bins if some["found"].any()]
            centres = [some[column].mean() for some in bins]
            errors.plot(centres, [np.nanmedian(some["error"]) for some in bins], "o-", label=sensor.replace("_", " "))
            recall.plot(centres, [100 * some["found"].mean() for some in bins], "o-")
            recall.set_xlabel(title)
    for panel in panels.flat:
        panel.grid(alpha=0.3)
    panels[0, 0].set(ylabel="median rotation error (°)", ylim=(0, None))
    panels[1, 0].set_ylabel("found (%)")
    panels[0, 0].legend()
    figure.savefig(path, dpi=90)


def save_worst_cases(cases: Sequence[Case], path: Path) -> None:
    """The nearest misses, the most confident false heads, and the largest rotation errors."""
    missed, false, wrong = [], [], []
    for case in cases:
        distance = float(np.linalg.norm(case.middle))
        if case.label is None:
            assert case.head is not None
            false.append((-case.head.score, "false", case))
        elif case.label["visible"] >= LEAST_VISIBLE and case.head is None:
            missed.append((distance / case.label["visible"] ** 2, "missed", case))
        elif case.label["visible"] >= LEAST_VISIBLE and case.head is not None:
            error = float(np.degrees(angle_between(case.head.rotation, case.label["rotation"])))
            wrong.append((-error, f"{error:.0f} deg", case))
    worst = [row for rows in (missed, false, wrong) for row in sorted(rows, key=lambda row: row[0])[:_WORST_OF_EACH]]
    if worst:
        save_sheet([picture(case.view, caption, case.middle, case.head) for _, caption, case in worst], path)
