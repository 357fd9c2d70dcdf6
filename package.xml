<?xml version="1.0"?>
<package format="3">
  <name>hough_pose_ros</name>
  <version>0.2.0</version>
  <description>The 6-DoF pose, TF frames and landmarks of every head that a depth or colour camera sees, by Hough Networks. The code and the depth weights are Apache-2.0. The colour weights saw research-only data; inputs:=depth never loads them.</description>
  <maintainer email="maintainers@example.org">The hough_pose_ros maintainers</maintainer>
  <license>Apache-2.0</license>
  <license>Non-commercial research only (the colour weights)</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>

  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-pip</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <!-- Four more packages come from pip; the README has the command. hri_msgs is used if present. -->

  <test_depend>ament_cmake_pytest</test_depend>
  <test_depend>python3-scipy</test_depend>

  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
