import pytest

from hough_pose_ros.transport import transport_environment


@pytest.mark.parametrize(
    ("environment", "limit", "is_changed"),
    [
        ({"ROS_DISTRO": "jazzy"}, 4194304, True),
        ({}, 212992, False),
        ({"ROS_DISTRO": "humble"}, 4194304, False),
        ({"FASTDDS_BUILTIN_TRANSPORTS": "LARGE_DATA"}, 4194304, False),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"}, 4194304, False),
    ],
)
def test_images_come_by_udp_only_where_that_helps_and_the_user_has_not_chosen(tmp_path, environment, limit, is_changed):
    (tmp_path / "rmem_max").write_text(f"{limit}\n")
    expected = {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4?sockets_size=4096KIB"} if is_changed else {}
    assert transport_environment(environment, tmp_path / "rmem_max") == expected
