# One head, in the frame of the array's header. Metres and radians.

# Lasts while the head is tracked. Its TF frames are face_<id> and gaze_<id>.
string id

# How sure the model is that this is a head, from 0 to 1.
float64 score

# The face frame of REP-155: origin at the sellion, x out of the face, y to the person's left, z up.
# The covariance is all zero if the model has none.
geometry_msgs/PoseWithCovariance pose

# The head centre as the Biwi database defines it, about 60 mm behind the nose tip.
geometry_msgs/Point centre

# x0, y0, x1, y1 around the face, in pixels of the colour image if there is one, or else of the depth image.
float64[4] box

# False when the head is turned away or its eyes, nose and mouth are all hidden.
bool face_visible
