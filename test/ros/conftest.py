import pytest
from diagnostic_msgs.msg import DiagnosticArray
from hough_pose_ros.msg import HeadArray
from rclpy.node import Node

from hough_pose_ros.harness import running_node
from hough_pose_ros.session import ros_session
from ros_helpers import DIAGNOSTICS, HEADS, restart


@pytest.fixture(scope="session")
def session():
    with ros_session():
        yield


@pytest.fixture
def driver(session):
    node = Node("driver")
    yield node
    node.destroy_node()


@pytest.fixture(scope="module")
def shared_node(session, request):
    """One for a module, which may give its `PARAMETERS` and further `TOPICS`. No other node may run beside it."""
    topics = {HEADS: HeadArray, DIAGNOSTICS: DiagnosticArray, **getattr(request.module, "TOPICS", {})}
    parameters = [word for one in getattr(request.module, "PARAMETERS", ()) for word in ("-p", one)]
    with running_node(topics, *parameters) as messages:
        yield messages


@pytest.fixture
def heard(shared_node, driver):
    return restart(driver, shared_node)
