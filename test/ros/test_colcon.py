import os
import subprocess
import sys

from helpers import ROOT, SAMPLE


def test_plain_colcon_build_installs_a_working_package(tmp_path):
    source = tmp_path / "src" / "hough_pose_ros"
    source.parent.mkdir()
    source.symlink_to(ROOT)
    on_wheels = {"AMENT_PREFIX_PATH": sys.prefix, "CMAKE_PREFIX_PATH": sys.prefix, "VIRTUAL_ENV": sys.prefix}
    environment = on_wheels | os.environ | {"PATH": f"{sys.prefix}/bin:{os.environ['PATH']}"}
    script = """
        colcon build
        source install/setup.bash
        python3 -c 'import hough_pose, hough_pose_ros.node as n; print(hough_pose.__file__, n.__file__)'
        install/hough_pose_ros/bin/hough-pose estimate "$0"
    """
    command = ["bash", "-ec", script, SAMPLE / "000_depth.png"]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    *_, modules, heads = result.stdout.splitlines()
    assert modules.count(f"{tmp_path}/install/") == 2
    assert heads.count('"position"') == 2
    for name in ("lib/hough_pose_ros/head_pose", "share/hough_pose_ros/launch/head_pose.launch.py"):
        assert (tmp_path / "install/hough_pose_ros" / name).is_file()
