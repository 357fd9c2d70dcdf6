# One person: where their head is, and what they attend to.

Head head

# Radians from the line of sight to the camera, whatever the header's frame. All are zero for a head that faces the
# camera upright. Yaw is positive to the person's left, pitch downwards, and roll towards their right shoulder.
float64 yaw
float64 pitch
float64 roll

# From 0 (shut) to 1, or NaN while the mouth is hidden.
float64 mouth_openness

# "nod" or "shake" while one goes on, and otherwise empty.
string gesture

# By where the head faces. The camera does not compete with the named targets.
bool looks_at_camera

# One of the node's attention_targets, or empty.
string target
