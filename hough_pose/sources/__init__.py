"""Reads frames from Biwi folders, depth images and ROS bags."""
