"""Cameras, the face frame, and the resampling that training and inference share."""
