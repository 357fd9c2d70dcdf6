# The image topics of each driver at its default settings, relative to the node's namespace, as its source names them.
# A driver has an entry for each layout that it is known to use. An image's calibration is the camera_info beside it.
realsense:
  - {depth: camera/camera/depth/image_rect_raw, color: camera/camera/color/image_raw}
  - {depth: camera/camera/depth/image_rect_raw, color: camera/camera/color/image_rect_raw}  # the D405
  - {depth: camera/depth/image_rect_raw, color: camera/color/image_raw}  # realsense-ros up to 4.54
  - {depth: camera/depth/image_rect_raw, color: camera/color/image_rect_raw}  # the D405, up to 4.54
orbbec:
  - {depth: camera/depth/image_raw, color: camera/color/image_raw}
azure_kinect:
  - {depth: depth/image_raw, color: rgb/image_raw}
oak:
  - {depth: oak/stereo/image_raw, color: oak/rgb/image_raw}
zed:
  - {depth: zed/zed_node/depth/depth_registered, color: zed/zed_node/rgb/color/rect/image}
  - {depth: zed/zed_node/depth/depth_registered, color: zed/zed_node/rgb/image_rect_color}  # the wrapper up to 5.0
openni2:
  - {depth: camera/depth/image_raw, color: camera/rgb/image_raw}
webcam:
  - {color: image_raw}  # usb_cam's node
  - {color: camera/image_raw}  # camera_ros
  - {color: camera1/image_raw}  # usb_cam's launch file
