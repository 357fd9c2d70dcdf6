"""Chooses how Fast DDS brings images to the node, where the user has not.

Stock Fast DDS passes them through 512 KB of the camera's shared memory, which one image overflows. The node cannot
enlarge that, but it can take them by UDP instead, into a socket of its own size.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

SOCKET_LIMIT = Path("/proc/sys/net/core/rmem_max")
_SOCKET_BYTES = 4 << 20  # one 720p image and a depth image. With the usual 208 KB, UDP is worse than shared memory
_OWN_CHOICES = ("FASTDDS_BUILTIN_TRANSPORTS", "FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


def transport_environment(environment: Mapping[str, str], limit: Path = SOCKET_LIMIT) -> dict[str, str]:
    """Variables to set before rclpy starts. They change only the stock transports, so a localhost range still holds."""
    is_chosen = any(map(environment.get, _OWN_CHOICES))
    is_too_old = environment.get("ROS_DISTRO") == "humble"  # its Fast DDS takes no options here
    if is_chosen or is_too_old or not limit.exists() or int(limit.read_text()) < _SOCKET_BYTES:
        return {}
    return {_OWN_CHOICES[0]: f"UDPv4?sockets_size={_SOCKET_BYTES >> 10}KIB"}
