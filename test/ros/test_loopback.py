import os
from pathlib import Path

from hough_pose_ros.harness import node_process, recording
from ros_helpers import HEADS

LOOPBACK = "0100007F"  # as /proc writes 127.0.0.1


def test_the_demos_environment_binds_the_node_to_loopback_alone(session):
    """Fast DDS 2 and 3 read the profile from different variables, and ignore the other in silence."""
    with recording({}) as listener, node_process(listener, [HEADS], []) as node:
        files = {os.path.realpath(link).rpartition("/")[2] for link in Path(f"/proc/{node.pid}/fd").iterdir()}
        sockets = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
    assert {address.partition(":")[0] for _, address, *rest in sockets if f"socket:[{rest[7]}]" in files} == {LOOPBACK}
