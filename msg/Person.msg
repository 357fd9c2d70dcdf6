# One person: where their head is, and what they attend to.

Head head

# Radians from the line of sight to the camera, whatever the header's frame. All are zero for a head that faces the
# camera upright. Yaw is positive to the person's left, pitch downwards, and roll towards their right shoulder.
float64 yaw
float64 pitch
float64 roll

# A unit vector from between the eyes in the header's frame, and its angles as above. NaN while no eye can be read.
geometry_msgs/Vector3 gaze
float64 gaze_yaw
float64 gaze_pitch

# The chance that the gaze is right within 10 degrees, and 0 without one.
float64 gaze_confidence

# From 0 (shut) to 1, or NaN for what is hidden. An eye is open from 0.5. Right and left are the person's own.
float64 right_eye_openness
float64 left_eye_openness
float64 mouth_openness

# "nod" or "shake" while one goes on, and otherwise empty.
string gesture

# The camera does not compete with the named targets.
bool looks_at_camera

# One of the node's attention_targets, or empty.
string target

# What decided those two: "eyes", or "head" while there is no gaze.
string looks_by
