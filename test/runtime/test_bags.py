import json
from dataclasses import asdict, replace

import numpy as np
import pytest
import yaml
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from command_helpers import cut, hough_pose, records_of
from helpers import SAMPLE
from hough_pose import Camera, Frame, InputError
from hough_pose.geometry.rotations import inverse, rigid
from hough_pose.outputs.bag import write_bag
from hough_pose.sources.bag import message_types, open_bag
from hough_pose.sources.recording import Record

CAMERA, COLOR_FROM_DEPTH = Camera(30, 30, 15.5, 11.5, 32, 24), rigid(np.eye(3), (0.025, 0, 0))
COUNT = 50


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    """Topic, seconds and message of an RGB-D recording at 30 Hz, whose images hold their frame's number."""
    path = tmp_path_factory.mktemp("plain") / "bag"
    images = ((np.full((24, 32), 1000 + n, np.uint16), np.full((24, 32, 3), n, np.uint8)) for n in range(COUNT))
    frames = (Frame(depth, CAMERA, color, CAMERA, COLOR_FROM_DEPTH) for depth, color in images)
    write_bag((Record("", replace(frame, stamp=100 + n / 30)) for n, frame in enumerate(frames)), path, "mcap")
    with open_bag(path) as reader:
        decode = message_types().deserialize_cdr
        return [(one.topic, time / 1e9, decode(data, one.msgtype)) for one, time, data in reader.messages()]


def write(path, messages, damage=lambda topic, time, data: data):
    types, connections = message_types(), {}
    with rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        for topic, time, message in sorted(messages, key=lambda one: one[1]):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=types)
            data = damage(topic, time, bytes(types.serialize_cdr(message, message.__msgtype__)))
            writer.write(connections[topic], round(time * 1e9), data)
    return path


def restamped(message, seconds):
    stamp = type(message.header.stamp)(*divmod(round(seconds * 1e9), 10**9))
    return replace(message, header=replace(message.header, stamp=stamp))


def numbers(records):
    """Those of each frame's depth and colour image."""
    frames = [record.frame for record in records]
    return [
        (None if one.depth is None else one.depth[0, 0] - 1000, None if one.color is None else one.color[0, 0, 0])
        for one in frames
    ]


ALL_PAIRED = [(number, number) for number in range(COUNT)]


@pytest.mark.parametrize("late", ["/color", "/depth"])
@pytest.mark.parametrize(("delay", "stamp_gap"), [(0, 0), (0.2, 0), (0.7, 0.01), (0.005, -0.01)])
def test_images_pair_by_their_stamps_however_late_they_were_recorded(tmp_path, messages, late, delay, stamp_gap):
    delayed = [
        (topic, time + delay, restamped(one, time + stamp_gap)) if topic.startswith(late) else (topic, time, one)
        for topic, time, one in messages
    ]
    assert numbers(records_of(write(tmp_path / "bag", delayed))) == ALL_PAIRED


@pytest.mark.parametrize("ahead", [0.5, 1000])
def test_colour_that_is_stamped_ahead_pairs_by_its_stamps_or_a_warning_says_why_not(tmp_path, messages, caplog, ahead):
    moved = [(topic, at, restamped(one, at + ahead) if "color" in topic else one) for topic, at, one in messages]
    found = numbers(records_of(write(tmp_path / "bag", moved)))
    assert [depth for depth, _ in found[:COUNT]] == list(range(COUNT))
    if ahead < 1:
        assert found[15:COUNT] == [(number + 15, number) for number in range(COUNT - 15)]
    else:
        assert "running on depth alone" in caplog.text and "only 0 of" in caplog.text


@pytest.mark.parametrize("missing", [range(20), range(45), range(10, 30)])
def test_missing_depth_gives_one_frame_for_each_moment_and_one_frame_of_reference(tmp_path, messages, missing):
    kept = [one for one in messages if "depth" not in one[0] or round((one[1] - 100) * 30) not in missing]
    records = records_of(write(tmp_path / "bag", kept))
    assert numbers(records) == [(None if number in missing else number, number) for number in range(COUNT)]
    for number in missing:
        np.testing.assert_allclose(records[number].results_from_frame, inverse(COLOR_FROM_DEPTH))


def test_topic_chooses_only_within_its_own_kind(tmp_path, messages, caplog):
    def with_copy(kind):
        copies = [(topic.replace(kind, f"{kind}2"), *rest) for topic, *rest in messages if kind in topic]
        return write(tmp_path / kind, messages + copies)

    two_depths, two_colors = with_copy("depth"), with_copy("color")
    assert numbers(records_of(two_depths, topics=["/depth2/image"])) == ALL_PAIRED
    assert numbers(records_of(two_colors, topics=["/color2/image"])) == ALL_PAIRED
    with pytest.raises(InputError, match="several depth topics"):
        records_of(two_depths)
    assert numbers(records_of(two_colors))[0] == (0, None)
    assert "choose one of /color/image, /color2/image" in caplog.text


@pytest.mark.parametrize("number", [0, 7])
@pytest.mark.parametrize("is_decodable", [True, False])
def test_a_damaged_message_is_named_and_skipped(tmp_path, messages, caplog, number, is_decodable):
    def is_hit(topic, time):
        return topic == "/depth/image" and round((time - 100) * 30) == number

    short = [
        (topic, at, replace(one, data=one.data[:100]) if is_hit(topic, at) else one) for topic, at, one in messages
    ]
    bag = write(tmp_path / "bag", short, lambda *one: one[2][:100] if is_hit(*one[:2]) and not is_decodable else one[2])
    records = records_of(bag)
    assert numbers(records) == [pair for pair in ALL_PAIRED if pair[0] != number]
    assert [int(record.name) for record in records] == [depth for depth, _ in numbers(records)]
    assert f"frame {number} of /depth/image" in caplog.text


def test_camera_takes_the_place_of_a_bags_calibration(tmp_path, messages):
    bag, other = (
        write(tmp_path / "bag", [one for one in messages if one[0] != "/depth/camera_info"]),
        replace(CAMERA, fx=40),
    )
    with pytest.raises(InputError, match="the calibration is missing"):
        records_of(bag)
    with pytest.raises(InputError, match=r"c\.json: the calibration is missing"):
        records_of(bag, camera_file=tmp_path / "c.json")
    (tmp_path / "c.json").write_text(
        json.dumps({"depth": asdict(other), "color": asdict(other), "depth_scale": 0.00025})
    )
    frame = records_of(bag, camera_file=tmp_path / "c.json")[0].frame
    assert (frame.depth_camera, frame.color_camera, frame.depth[0, 0]) == (other, other, pytest.approx(0.25))


def test_a_rectified_image_takes_the_projection_matrix(tmp_path, messages):
    projection = (replace(CAMERA, fx=40).matrix @ np.eye(3, 4)).ravel()
    renamed = [
        (topic.replace("/image", "/image_rect"), time, replace(one, p=projection) if "info" in topic else one)
        for topic, time, one in messages
    ]
    assert records_of(write(tmp_path / "bag", renamed))[0].frame.depth_camera == replace(CAMERA, fx=40)


def test_a_ros_1_bag_is_read(tmp_path, messages):
    new, old, connections = message_types(), get_typestore(Stores.ROS1_NOETIC), {}
    old.register({"tf2_msgs/msg/TFMessage": new.fielddefs["tf2_msgs/msg/TFMessage"]})
    with rosbag1.Writer(tmp_path / "old.bag") as writer:
        for topic, time, message in messages:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=old)
            writer.write(connections[topic], round(time * 1e9), new.cdr_to_ros1(new.serialize_cdr(message, kind), kind))
    records = records_of(tmp_path / "old.bag")
    assert numbers(records) == ALL_PAIRED
    assert records[0].frame.depth_camera == CAMERA
    np.testing.assert_allclose(records[0].frame.color_from_depth, COLOR_FROM_DEPTH)


@pytest.mark.parametrize("has_metadata", [True, False])
def test_an_interrupted_mcap_gives_its_whole_frames_and_fails_the_run(tmp_path, frames, has_metadata):
    write_bag((Record("", frame) for frame in frames[:8]), tmp_path / "b", "mcap")
    cut(tmp_path / "b/b.mcap", 0.7)
    if not has_metadata:
        (tmp_path / "b/metadata.yaml").unlink()
    result = hough_pose("estimate", tmp_path / "b")
    assert [len(line["heads"]) for line in result.lines] == [2] * 4
    assert result.status == 1 and f"interrupted; 4 of {8 if has_metadata else 'an unknown number'}" in result.said


def test_the_numbered_files_of_a_bag_without_metadata_are_one_recording(tmp_path, messages):
    (tmp_path / "run").mkdir()
    for number in (0, 1):
        part = write(tmp_path / f"run_{number}", [one for one in messages if (one[1] > 101.01) == number])
        (part / f"run_{number}.mcap").rename(tmp_path / f"run/run_{number}.mcap")
    assert numbers(records_of(tmp_path / "run")) == ALL_PAIRED


def test_a_truncated_database_is_named(tmp_path):
    hough_pose("bag", SAMPLE / "000_depth.png", tmp_path / "cut")
    cut(tmp_path / "cut/cut.db3")
    with pytest.raises(InputError, match="cut: not a readable rosbag2"):
        records_of(tmp_path / "cut")


def test_the_default_bag_has_the_storage_and_metadata_that_humble_reads(biwi, tmp_path):
    assert hough_pose("bag", biwi, tmp_path / "bag").status == 0
    metadata = yaml.safe_load((tmp_path / "bag/metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert metadata["storage_identifier"] == "sqlite3" and metadata["version"] <= 8
    topics = [entry["topic_metadata"] for entry in metadata["topics_with_message_count"]]
    offers = {topic["name"]: yaml.safe_load(topic["offered_qos_profiles"]) for topic in topics}  # Humble wants a string
    assert offers["/tf_static"][0]["durability"] == 1  # and numbers in it


def test_a_path_that_sqlite_would_misread_is_refused(tmp_path):
    (tmp_path / "study#1").mkdir()
    result = hough_pose("bag", SAMPLE, tmp_path / "study#1/bag")
    assert result.status == 1 and "cannot hold '#'" in result.said
    assert [path.name for path in tmp_path.rglob("*")] == ["study#1"]
