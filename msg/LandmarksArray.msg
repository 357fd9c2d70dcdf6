# The landmarks of every head in one image, in the order of HeadArray.

# The stamp and frame of the image.
std_msgs/Header header

Landmarks[] heads
