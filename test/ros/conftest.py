import pytest
from rclpy.node import Node

from hough_pose_ros.session import ros_session


@pytest.fixture(scope="session")
def session():
    with ros_session():
        yield


@pytest.fixture
def driver(session):
    node = Node("driver")
    yield node
    node.destroy_node()
