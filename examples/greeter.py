"""Turns to the nearest person who looks at the robot, and waits for their nod. Run the node in base_link."""

import math

import rclpy
from geometry_msgs.msg import Twist
from hough_pose_ros.msg import PersonArray


def on_people(message: PersonArray) -> None:
    command = Twist()
    if person := next((one for one in message.people if one.looks_at_camera), None):
        command.angular.z = math.atan2(person.head.centre.y, person.head.centre.x)
        if person.gesture == "nod":
            raise SystemExit(f"{person.head.id} said yes")
    wheels.publish(command)


rclpy.init()
node = rclpy.create_node("greeter")
wheels = node.create_publisher(Twist, "cmd_vel", 1)
node.create_subscription(PersonArray, "head_pose/people", on_people, 10)
try:
    rclpy.spin(node)
finally:
    wheels.publish(Twist())
