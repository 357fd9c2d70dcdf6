# Everyone in one image, nearest to the camera first. Empty when nobody is there.

# The image's stamp, and the camera's optical frame or the node's target_frame.
std_msgs/Header header

Person[] people
