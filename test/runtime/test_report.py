import json
import math
import re
from html.parser import HTMLParser

import pytest

from command_helpers import hough_pose, rows_of, write_video
from helpers import SAMPLE

SOURCE, TARGET = "=<script>é.mp4", '-<img src="//x">'


def line(number):
    """At 10 Hz for 12 s. h1 is away from 6 to 8 s, and h2 is seen by depth from behind."""
    t = number / 10
    first = {
        "id": "h1",
        "angles": [0.1, 0, 0],
        "looks_at_camera": 1 <= t < 3 or 5 <= t < 9,
        "target": TARGET * (t >= 10),
    }
    if t < 6:
        first |= {"gaze_angles": [0.2, -0.1], "eye_openness": [1, None], "looks_by": "eyes"}
    second = {"id": "h2", "angles": [3.1 if number % 2 else -3.1, 0, 0]}
    heads = [first] * (not 6 <= t < 8 and number != 20) + [second] * (t < 3)
    kinds = {10: "blink", 30: "blink", 50: "blink", 90: "nod"}
    return {
        "source": SOURCE,
        "frame": str(number),
        "stamp": 100 + t,
        "heads": [one | {"score": 0.9, "box": [0, 0, 9, 9]} for one in heads],
        "events": [{"kind": kinds[number], "id": "h1", "stamp": 100 + t, "target": ""}] if number in kinds else [],
    }


@pytest.fixture
def heads(tmp_path):
    (path := tmp_path / "heads.jsonl").write_text("".join(json.dumps(line(number)) + "\n" for number in range(120)))
    return path


def test_each_person_s_figures_and_each_look(heads, tmp_path):
    assert hough_pose("report", heads, "-o", tmp_path / "a.csv", "--looks", tmp_path / "looks.csv").status == 0
    first, second = rows_of(tmp_path / "a.csv")
    expected = {
        "seconds_in_view": 9.9, "seconds_with_gaze": 5.9, "blinks_a_minute": 180 / 5.9, "nods": 1, "shakes": 0,
        "mean_gaze_yaw": math.degrees(0.2), "share_at_camera": 3.9 / 9.9, "looks_at_camera": 3,
        f"mean_look_seconds_at_{TARGET}": 2,
    }  # fmt: skip
    assert {name: float(first[name]) for name in expected} == pytest.approx(expected, abs=1e-3)
    assert (first["source"], second["blinks_a_minute"], second["mean_gaze_yaw"]) == (f"'{SOURCE}", "", "")
    assert abs(float(second["mean_yaw"])) == pytest.approx(180)
    assert [list(row.values())[1:] for row in rows_of(tmp_path / "looks.csv")] == [
        ["h1", "camera", "101.0", "103.0", "eyes"],
        ["h1", "camera", "105.0", "106.0", "eyes"],
        ["h1", "camera", "108.0", "109.0", "head"],
        ["h1", f"'{TARGET}", "110.0", "112.0", "head"],
    ]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_page_loads_nothing_shows_no_face_and_keeps_names_as_text(heads, tmp_path):
    assert hough_pose("report", heads, "-o", tmp_path / "a.HTML").status == 0
    page = Page(tmp_path / "a.HTML")
    assert not page.tags & {"script", "img"} and all(re.match("#|data:", link) for link in page.links)
    assert SOURCE in page.text and TARGET in page.text and "30.5" in page.text


def test_faces_are_shown_on_request(tmp_path, photo):
    video = write_video(tmp_path / "a.mp4", [photo] * 3)
    assert hough_pose("estimate", video, "-o", tmp_path / "a.jsonl").status == 0
    assert hough_pose("report", tmp_path / "a.jsonl", "--faces", "-o", tmp_path / "a.html").status == 0
    assert sum(link.startswith("data:image/jpeg") for link in Page(tmp_path / "a.html").links) == 1


def test_a_byte_order_mark_other_line_ends_and_empty_lines_change_nothing(heads, tmp_path):
    (saved := tmp_path / "saved.JSONL").write_bytes(b"\xef\xbb\xbf" + heads.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert hough_pose("report", saved).out == hough_pose("report", heads).out != ""


def test_the_same_recording_twice_is_two_recordings(heads):
    heads.write_bytes(heads.read_bytes() * 2)
    rows = hough_pose("report", heads).out.splitlines()
    assert len(rows) == 5 and rows[1:3] == rows[3:]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:-30], "line 120"),
        (lambda text: text.decode().encode("utf-16"), "UTF-8"),
        (lambda text: b"", "no frames"),
        (lambda text: re.sub(rb'"h\d"', b'""', text), "--track"),
        (lambda text: b"frame,stamp\n", "line 1"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_nothing_is_written(heads, tmp_path, spoil, cause):
    heads.write_bytes(spoil(heads.read_bytes()))
    result = hough_pose("report", heads, "-o", tmp_path / "a.html")
    assert result.status == 1 and cause in result.said and list(tmp_path.iterdir()) == [heads]


def test_the_input_and_old_outputs_are_safe(heads, tmp_path):
    (old := tmp_path / "old.csv").write_text("mine")
    assert "already exists" in hough_pose("report", heads, "--looks", old).said and old.read_text() == "mine"
    table = heads.rename(tmp_path / "heads.csv")
    assert "is the input" in hough_pose("report", table, "-o", table, "--overwrite").said


def test_what_estimate_writes_from_depth_is_summed_up(tmp_path):
    assert hough_pose("estimate", SAMPLE, "--track", "-o", tmp_path / "a.jsonl").status == 0
    assert hough_pose("report", tmp_path / "a.jsonl", "-o", tmp_path / "a.csv", "-o", tmp_path / "a.html").status == 0
    assert [float(row["seconds_in_view"]) for row in rows_of(tmp_path / "a.csv")] == pytest.approx(
        [4 / 3] * 2, abs=0.01
    )
