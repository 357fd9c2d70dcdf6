# A moment at which someone did something.

# The stamp of the image that showed it.
std_msgs/Header header

# entered, left, look_started, look_ended, blink, nod or shake.
string kind

# The person's, as in their Head.
string id

# What a look is at: "camera", or one of the node's attention_targets. Empty for the other kinds.
string target
