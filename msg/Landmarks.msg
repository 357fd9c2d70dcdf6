# One head's landmarks: the 68-point scheme, then the right and left pupil.

string id

# In the frame of the array's header, in metres.
geometry_msgs/Point[] points

# Where each point lies in the colour image if there is one, or else in the depth image.
float32[] pixel_x
float32[] pixel_y

# From 0 to 1; low for a point that is hidden or uncertain.
float32[] confidence
