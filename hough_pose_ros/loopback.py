"""Keeps demo and test traffic on this machine, and away from a robot that runs on it."""

from __future__ import annotations

import os
from pathlib import Path


def loopback_environment() -> dict[str, str]:
    """Variables to set before rclpy starts."""
    profile = str(Path(__file__).with_name("fastdds_loopback.xml"))
    return {
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "FASTRTPS_DEFAULT_PROFILES_FILE": profile,  # Fast DDS 2, up to Jazzy
        "FASTDDS_DEFAULT_PROFILES_FILE": profile,  # Fast DDS 3
        # Any other range would replace the profile's transports with ROS's own.
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_LOCALHOST_ONLY": "",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        "ROS_DOMAIN_ID": str(60 + os.getpid() % 40),
    }
