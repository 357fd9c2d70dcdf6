"""The `hough-pose` command, and what it shares with the trainer's."""
