cmake_minimum_required(VERSION 3.16)
project(hough_pose_ros)

option(MESSAGES_ONLY "Install only the messages, for a checkout that runs in place" OFF)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Attention.msg
  msg/AttentionArray.msg
  msg/Event.msg
  msg/Head.msg
  msg/HeadArray.msg
  msg/Landmarks.msg
  msg/LandmarksArray.msg
  msg/Person.msg
  msg/PersonArray.msg
  DEPENDENCIES geometry_msgs std_msgs
)

if(NOT MESSAGES_ONLY)
  # rosidl has claimed the Python package of this name, with its __init__.py, so our modules go in beside its own.
  file(GLOB node_files CONFIGURE_DEPENDS hough_pose_ros/*.py hough_pose_ros/*.xml)
  list(FILTER node_files EXCLUDE REGEX "__init__\\.py$")
  install(FILES ${node_files} DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME})
  install(DIRECTORY hough_pose DESTINATION ${PYTHON_INSTALL_DIR} PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE)
  install(PROGRAMS scripts/hough-pose DESTINATION bin)
endif()

install(PROGRAMS scripts/head_pose DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY config launch rviz DESTINATION share/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)
install(FILES LICENSE NOTICE DESTINATION share/${PROJECT_NAME})

if(BUILD_TESTING AND NOT MESSAGES_ONLY)
  find_package(ament_cmake_pytest REQUIRED)
  # From the build folder, so that the tests import the installed package and its messages.
  # Humble's pytest ignores `pythonpath` in pyproject.toml, so the helpers' folder is given here.
  foreach(part runtime ros)
    ament_add_pytest_test(${part} test/${part} TIMEOUT 900 WORKING_DIRECTORY ${CMAKE_BINARY_DIR}
      ENV PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "PYTEST_ADDOPTS=--deselect=test/ros/test_colcon.py"
      APPEND_ENV PYTHONPATH=${CMAKE_INSTALL_PREFIX}/${PYTHON_INSTALL_DIR} PYTHONPATH=${CMAKE_SOURCE_DIR}/test
      LD_LIBRARY_PATH=${CMAKE_INSTALL_PREFIX}/lib)
  endforeach()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
