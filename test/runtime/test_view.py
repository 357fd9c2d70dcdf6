import os
import subprocess
import sys

import numpy as np
import pytest

from command_helpers import hough_pose
from helpers import PHOTO, SAMPLE
from hough_pose import Frame
from hough_pose.sources.real_time import in_real_time
from hough_pose.sources.record import Record


def played(work, decoding=0.0, stamps=None):
    """The stamp of each record that a consumer gets, with the time at which it got it."""
    now = [50.0]

    def spend(seconds):
        now[0] += seconds

    def records():
        for stamp in np.arange(300) / 30 if stamps is None else stamps:
            spend(decoding)
            yield Record("", Frame(color=np.zeros((8, 8), np.uint8), stamp=stamp))

    got = []
    for record in in_real_time(records(), lambda: now[0], spend):
        got.append((record.frame.stamp, now[0] - 50))
        spend(work)
    return np.transpose(got)


def test_a_quick_consumer_gets_every_frame_at_its_time():
    stamps, times = played(0.005)
    assert len(stamps) == 300 and times == pytest.approx(stamps)


def test_a_slow_consumer_loses_frames_and_does_not_lag():
    stamps, times = played(0.1, decoding=0.002)
    assert 90 < len(stamps) < 105 and (times - stamps).max() < 0.08


def test_a_slow_source_is_still_shown_and_a_long_gap_is_not_waited_out():
    assert np.diff(played(0, decoding=0.05)[1]).max() < 0.31
    assert played(0, stamps=[0, 1, 100, 101])[1] == pytest.approx([0, 1, 1, 2])


def test_without_a_display_the_way_out_is_named(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"):
        monkeypatch.delenv(name, raising=False)
    result = hough_pose("view", PHOTO)
    assert result.status == 1 and "run.rrd" in result.said


def test_a_saved_scene_holds_images_heads_plots_and_events_and_leaves_no_analytics(tmp_path):
    pytest.importorskip("rerun")
    (home := tmp_path / "home").mkdir()
    environment = {"HOME": str(home), "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", "hough_pose_ros", "estimate", SAMPLE, PHOTO, "--track", "-o", tmp_path / "a.rrd"]
    subprocess.run(command, env=environment, check=True)
    assert list(home.iterdir()) == []
    command = [sys.executable, "-m", "rerun_cli", "rrd", "print", tmp_path / "a.rrd"]
    content = subprocess.run(command, env=environment | {"CI": "1"}, check=True, capture_output=True, text=True).stdout
    for entity in ("image", "scene/cloud", "scene/heads", "scene/rays", "yaw/h1", "pitch/h3", "events"):
        assert f"/{entity} " in content
