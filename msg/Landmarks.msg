# One head's landmarks: the 68-point scheme, then the right and left pupil.

string id

# In the optical frame of the array's header, in metres.
geometry_msgs/Point[] points

# Where each point lies in the depth image.
float32[] pixel_x
float32[] pixel_y

# From 0 to 1; low for a point that is hidden or uncertain.
float32[] confidence
