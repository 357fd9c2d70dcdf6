cmake_minimum_required(VERSION 3.16)
project(hri_msgs)

find_package(ament_cmake REQUIRED)
find_package(std_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)

rosidl_generate_interfaces(hri_msgs
  msg/FacialLandmarks.msg
  msg/IdsList.msg
  msg/NormalizedPointOfInterest2D.msg
  msg/NormalizedRegionOfInterest2D.msg
  DEPENDENCIES std_msgs
)
ament_package()
