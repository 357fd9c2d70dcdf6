# What one person looks at: by their gaze, or else by where their head faces. A Person says which.

string id

# One of the node's attention_targets, or empty if none has lain within attention_angle for attention_dwell.
string target

# Radians from that ray to the nearest target, or pi if there is none.
float64 angle
