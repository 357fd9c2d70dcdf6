import shutil
import subprocess
import sys

from helpers import ROOT, SAMPLE


def test_a_pip_install_runs_outside_the_checkout_and_carries_what_ros_looks_for(tmp_path):
    source, target = tmp_path / "source", tmp_path / "target"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "install", "log", "*.egg-info"))
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", f"--target={target}", source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    script = "import sys, hough_pose, hough_pose_ros.cli as cli; print(hough_pose.__file__); sys.exit(cli.main())"
    command = [sys.executable, "-c", script, "estimate", SAMPLE / "000_depth.png"]
    module, heads = subprocess.check_output(command, cwd=target, text=True).splitlines()
    assert module.startswith(str(target))
    assert heads.count('"position"') == 2
    shared = ("package.xml", "launch/head_pose.launch.py", "config/cameras.yaml", "rviz/head.stl")
    assert [name for name in shared if not (target / "share/hough_pose_ros" / name).is_file()] == []
    assert (target / "share/ament_index/resource_index/packages/hough_pose_ros").is_file()
