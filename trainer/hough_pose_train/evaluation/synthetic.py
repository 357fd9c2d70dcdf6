"""Detection, pose and uncertainty on held-out synthetic scenes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

from hough_pose import Estimator, Frame, Head
from hough_pose_train.data.view import View, middles

_FOUND_WITHIN, _FALSE_BEYOND = 0.15, 0.25
_NEAREST, _FARTHEST = 0.4, 4.0
_DISTANCE_BAND = 0.25
LEAST_VISIBLE = 0.5


@dataclass(frozen=True)
class Case:
    """A true head with what was found for it, or a false head, which has no label."""

    view: View
    label: np.ndarray | None
    head: Head | None

    @property
    def middle(self) -> np.ndarray:
        if self.label is not None:
            return middles(self.label)
        assert self.head is not None
        return self.head.middle


def cases_in(estimator: Estimator, view: View) -> list[Case]:
    heads, true = estimator.estimate(Frame(view.depth, view.camera)), middles(view.heads)
    gaps = np.linalg.norm(np.reshape([head.middle for head in heads], (-1, 1, 3)) - true, axis=2)
    cases = [Case(view, None, head) for head, row in zip(heads, gaps, strict=True) if not (row < _FALSE_BEYOND).any()]
    for label, middle, column in zip(view.heads, true, gaps.T, strict=True):
        if _NEAREST <= np.linalg.norm(middle) <= _FARTHEST:
            cases.append(Case(view, label, heads[column.argmin()] if (column < _FOUND_WITHIN).any() else None))
    return cases


def _row(case: Case) -> tuple[float, ...]:
    assert case.label is not None
    label, head, distance = case.label, case.head, float(np.linalg.norm(case.middle))
    off_frontal = np.degrees(np.arccos(np.clip(-label["rotation"][:, 0] @ case.middle / distance, -1, 1)))
    error = mahalanobis = seen = hidden = np.nan
    if head is not None:
        turn = Rotation.from_matrix(label["rotation"] @ head.rotation.T).as_rotvec()
        residual, error = np.r_[label["position"] - head.position, turn], np.degrees(np.linalg.norm(turn))
        if head.covariance is not None:
            mahalanobis = residual @ np.linalg.solve(head.covariance, residual)
        if head.landmark_confidence is not None:
            masks = label["landmarks_seen"] > 0, label["landmarks_seen"] == 0
            seen, hidden = (head.landmark_confidence[mask].mean() if mask.any() else np.nan for mask in masks)
    return distance, off_frontal, float(label["visible"]), head is not None, error, mahalanobis, seen, hidden


def tabulate(cases: Sequence[Case]) -> np.ndarray:
    """A row for each true head, with NaN for what was not found."""
    names = (
        "distance",
        "off_frontal",
        "visible",
        "found",
        "error",
        "mahalanobis",
        "seen_confidence",
        "hidden_confidence",
    )
    return np.array([_row(case) for case in cases if case.label is not None], [(name, float) for name in names])


def figures(cases: Sequence[Case], frames: int) -> dict[str, float]:
    table = tabulate(cases)
    table = table[table["visible"] >= LEAST_VISIBLE]
    found, far = table[table["found"] > 0], table["distance"] > 2.5
    means = {
        "found_to_2.5_m_percent": 100 * table["found"][~far],
        "found_to_4_m_percent": 100 * table["found"],
        "found_from_2.5_to_4_m_percent": 100 * table["found"][far],
        "inside_95_percent_region_percent": 100 * (_known(found["mahalanobis"]) <= chi2.ppf(0.95, 6)),
        "confidence_of_seen_landmarks": _known(found["seen_confidence"]),
        "confidence_of_hidden_landmarks": _known(found["hidden_confidence"]),
    }
    frontal = found[found["off_frontal"] <= 90]
    errors = {metres: frontal["error"][np.abs(frontal["distance"] - metres) <= _DISTANCE_BAND] for metres in (1, 2, 3)}
    return {
        "frames": frames,
        "heads": len(table),
        "false_heads_per_100_frames": 100 * sum(case.label is None for case in cases) / frames,
        **{name: values.mean() for name, values in means.items() if len(values)},
        **{f"median_error_at_{metres}_m_deg": np.median(values) for metres, values in errors.items() if len(values)},
    }


def _known(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values)]
