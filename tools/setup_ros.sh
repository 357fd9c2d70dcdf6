#!/usr/bin/env bash
# Makes the virtual environment in $1 able to run the node from this checkout.
# It uses the ROS 2 installation that is sourced, or else the wheels in that environment.
set -euo pipefail
venv=$(realpath "$1")
cd "$(dirname "$0")/.."
python_path() { "$venv/bin/python" -c "import sysconfig; print(sysconfig.get_path('$1'))"; }
site_packages=$(python_path purelib)
packages=(.)

if [[ -z ${ROS_DISTRO:-} ]]; then
  # The wheels' CMake files point at the Python headers of the machine that built them.
  sed -i -E "s|\"/[^\"]*/include/python3[^\"]*\"|\"$(python_path include)\"|" "$venv"/share/*/cmake/*generator_pyExport.cmake
  export PATH=$venv/bin:$PATH VIRTUAL_ENV=$venv AMENT_PREFIX_PATH=$venv CMAKE_PREFIX_PATH=$venv
  packages+=(tools/tf2_msgs tools/hri_msgs)
fi

# CMake accepts NumPy's headers inside the source tree only if they are also inside the install prefix.
colcon --log-base "$venv/colcon/log" build --paths "${packages[@]}" --build-base "$venv/colcon/build" \
  --merge-install --install-base "$venv" \
  --cmake-args --no-warn-unused-cli -DMESSAGES_ONLY=ON "-DPYTHON_INSTALL_DIR=${site_packages#"$venv/"}"

# Without this file the generated folder extends the checkout's package, where with it it would hide it.
rm -f "$site_packages/hough_pose_ros/__init__.py"
# pip has its own record of the package, and would take colcon's from an older checkout for the installed version.
rm -rf "$site_packages"/hough_pose_ros-*.egg-info
