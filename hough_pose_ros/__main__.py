import sys

from hough_pose_ros.cli import main

sys.exit(main())
