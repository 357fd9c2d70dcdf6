# The image topics of each driver at its default settings, relative to the node's namespace.
# Each image's calibration is the camera_info beside it.
realsense:
  depth: camera/camera/depth/image_rect_raw
  color: camera/camera/color/image_raw
orbbec:
  depth: camera/depth/image_raw
  color: camera/color/image_raw
azure_kinect:
  depth: depth/image_raw
  color: rgb/image_raw
oak:
  depth: oak/stereo/image_raw
  color: oak/rgb/image_raw
zed:
  depth: zed/zed_node/depth/depth_registered
  color: zed/zed_node/rgb/color/rect/image
openni2:
  depth: camera/depth/image_raw
  color: camera/rgb/image_raw
webcam:
  color: image_raw
