# What one head faces. It follows the head, not the eyes.

string id

# One of the node's attention_targets, or empty if none has lain within attention_angle for attention_dwell.
string target

# Radians from the facing ray to the nearest target, or pi if there is none.
float64 angle
