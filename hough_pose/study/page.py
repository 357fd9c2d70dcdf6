"""A study as one HTML page, which has no script and loads nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape

import numpy as np

from hough_pose.study.charts import Charts, Spans, clock
from hough_pose.study.reading import Session
from hough_pose.study.summary import Summary, frame_ends
from hough_pose.study.tables import Study

Faces = Mapping[tuple[int, str], str]  # data URLs, by the session's number and the id

_MOST_STRIPS = 40  # of people, in a recording's overview
_HEAD = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>Head pose report</title><link rel="icon" href="data:,"><style>
body { font: 15px/1.4 system-ui, sans-serif; color: #222; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { border-top: 2px solid #222; padding-top: 1rem; overflow-wrap: anywhere }
section { border-top: 1px solid #ccc; margin-top: 1.5rem; break-inside: avoid } img { float: right; margin: 1rem }
table { border-collapse: collapse; margin: 1rem 0 } th { font-weight: 600; border-bottom: 1px solid #999 }
td, th { padding: .15rem .8rem; text-align: right } td:first-child, th:first-child { text-align: left; padding-left: 0 }
svg { width: 100%; font-size: 11px } text { fill: #444 } .end { text-anchor: end } .middle { text-anchor: middle }
.grid { stroke: #0002 } .line { fill: none; stroke: currentColor; stroke-width: 1.3; stroke-linecap: round }
.yaw { color: #0072b2 } .pitch { color: #d55e00 } .roll { color: #009e73 } .seen { fill: #7a8ca3 }
.eyes { fill: #0072b2 } .head { fill: #e69f00 } .event { fill: #222 } .unknown { fill: #e4e4e4; background: #e4e4e4 }
</style></head><body><h1>Head pose report</h1>
<p>Angles are from the line of sight to the camera: <b class="yaw">yaw</b> is positive to the person's left,
<b class="pitch">pitch</b> downwards, and <b class="roll">roll</b> towards their right shoulder. A look is blue if the
eyes decided it, and orange if the head did. <span class="unknown">Grey</span> and a dash mark where nothing could be
measured. Shares are of the time in view, and blinks a minute of the time in which the eyes were read.</p>
"""


def _cell(value: float | None, form: str) -> str:
    return "&ndash;" if value is None else format(value, form)


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
    return f"<table><tr><th>{'</th><th>'.join(titles)}</th></tr>{body}</table>"


def _overview(number: int, session: Session, people: Sequence[Summary]) -> Iterator[str]:
    frames: Spans = np.array(session.stamps), frame_ends(session)
    start, end = frames[0][0], frames[1][-1]
    yield f"<h2>{escape(session.source)}</h2>"
    yield f"<p>{len(frames[0]):,} frames over {clock(end - start)}. People: {len(people)}."
    yield f" {session.untracked:,} heads have no id, and are left out.</p>" if session.untracked else "</p>"
    if not people:
        return
    strips = [(one.person.id, "seen", (one.starts, one.ends), frames) for one in people[:_MOST_STRIPS]]
    yield Charts(start, end, start).strips(strips)
    yield _table(
        ("Person", "In view", "Gaze read", "At the camera", "Blinks a minute", "Nods", "Shakes"),
        (
            (
                f'<a href="#p{number}-{row}">{escape(one.person.id)}</a>',
                clock(in_view := one.figures["seconds_in_view"] or 0),
                _cell((one.figures["seconds_with_gaze"] or 0) / in_view if in_view else None, ".0%"),
                _cell(next(iter(one.targets.values()))["share"], ".0%"),
                _cell(one.figures["blinks_a_minute"], ".1f"),
                *(_cell(one.figures[name], "d") for name in ("nods", "shakes")),
            )
            for row, one in enumerate(people)
        ),
    )


def _person(one: Summary, zero: float) -> Iterator[str]:
    rows, in_view, charts = one.person.rows, (one.starts, one.ends), Charts(one.starts[0], one.ends[-1], zero)
    yield f"<h3>{escape(one.person.id)}</h3>"
    yield _table(
        ("Looks at", "Share", "Looks", "Mean length"),
        (
            (
                escape(name),
                _cell(figures["share"], ".0%"),
                _cell(figures["looks"], "d"),
                _cell(figures["mean_look_seconds"], ".1f") + " s" * bool(figures["looks"]),
            )
            for name, figures in one.targets.items()
        ),
    )
    yield charts.angles("Head", in_view, {name: rows[name] for name in ("yaw", "pitch", "roll")})
    yield charts.angles("Gaze", in_view, {name: rows[f"gaze_{name}"] for name in ("yaw", "pitch")})
    strips: list[tuple[str, str, Spans, Spans | None]] = []
    for target in one.targets:
        for by in ("eyes", "head"):
            if spans := [
                (look.start, look.end) for look in one.looks if (look.target, look.decided_by) == (target, by)
            ]:
                strips.append((target, by, (np.array(spans)[:, 0], np.array(spans)[:, 1]), in_view))
    with_eyes = one.starts[rows["has_eyes"] == 1], one.ends[rows["has_eyes"] == 1]
    for kind, measured in (("blink", with_eyes), ("nod", in_view), ("shake", in_view)):
        stamps = np.array(one.person.events[kind])
        strips.append((f"{kind}s", "event", (stamps, stamps), measured))
    yield charts.strips(strips)


def page(study: Study, faces: Faces) -> Iterator[str]:
    yield _HEAD
    for number, (session, people) in enumerate(study):
        yield from _overview(number, session, people)
        for row, one in enumerate(people):
            yield f'\n<section id="p{number}-{row}">'
            if face := faces.get((number, one.person.id)):
                yield f'<img alt="Their face" src="{face}">'
            yield from _person(one, session.stamps[0])
            yield "</section>"
    yield "\n</body></html>\n"
