import sys

from hough_pose_train.cli import main

if __name__ == "__main__":
    sys.exit(main())
