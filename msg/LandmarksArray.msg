# The landmarks of every head in one image, in the order of HeadArray.

# The stamp and frame of the heads.
std_msgs/Header header

Landmarks[] heads
