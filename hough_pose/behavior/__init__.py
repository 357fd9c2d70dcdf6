"""What tracked heads mean to a robot."""
