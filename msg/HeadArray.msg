# Every head in one image, best first. Empty when nobody is there.

# The stamp and frame of the image.
std_msgs/Header header

Head[] heads
