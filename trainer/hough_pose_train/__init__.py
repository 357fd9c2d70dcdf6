"""Trains, exports and evaluates the models that hough_pose runs."""
