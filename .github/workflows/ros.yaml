name: ROS 2
on: [push, pull_request]
permissions:
  contents: read
jobs:
  colcon:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted, lyrical]
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size=1g
    defaults:
      run:
        shell: bash
    env:
      PIP_BREAK_SYSTEM_PACKAGES: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/hough_pose_ros
      - name: Install the dependencies, as the README does
        run: |
          apt-get update
          # It is optional, and not released for every distribution.
          apt-get install --yes "?exact-name(ros-$ROS_DISTRO-hri-msgs)"
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src --default-yes
          src/hough_pose_ros/tools/install_pip_dependencies.sh
      - name: Build and test
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build
          source install/setup.bash
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
          ros2 launch hough_pose_ros head_pose.launch.py --show-args
