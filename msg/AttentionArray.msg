# What every head in one image faces, in the order of HeadArray.

# The stamp and frame of the heads.
std_msgs/Header header

Attention[] heads
