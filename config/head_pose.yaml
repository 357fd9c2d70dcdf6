# The head_pose node's parameters, at their defaults.
/**:
  ros__parameters:
    camera: auto             # a preset of cameras.yaml, auto, or none for only the node's own topics
    inputs: auto             # depth or color to use only that one
    depth_scale: 0.001       # metres for a unit of integer depth
    rectified: auto          # none, depth, color or both; auto goes by "rect" in the topic's name
    model: ""                # a model folder; empty for the shipped model
    device: auto             # auto, cpu, cuda or cuda:N
    threads: 1               # for each network on the CPU
    min_score: 0.5           # heads that score less are dropped; can change while running
    search_period: 0.28      # seconds between searches for newcomers while heads are tracked
    full_search_period: 1.91  # seconds between searches of a large colour image at its full size
    eyes: true               # false leaves gaze frames and attention to the head
    remember_seconds: 30.0   # for which someone who is gone can get their id back; 0 keeps no appearance
    fixed_frame: ""          # a TF frame to track in while the camera moves, such as odom
    target_frame: ""         # a TF frame to publish in, such as base_link; empty for the camera's
    transform_tolerance: 0.1  # seconds that a moving transform may lie from an image's stamp
    attention_targets: [""]  # TF frames of which ~/attention says which one each person looks at
    attention_angle: 20.0    # degrees within which someone looks at a target; can change while running
    eye_contact_angle: 12.0  # degrees within which a gaze meets the camera; can change while running
    attention_dwell: 0.3     # seconds for which a look must hold to start or end; can change while running
    faces_topic: humans/faces  # the base of ROS4HRI's topics; /humans/faces reaches its clients from a namespace
    view_frame: ""           # a name under which to publish an upright frame at the camera, for RViz
    autostart: true          # false leaves the transitions to a lifecycle manager
