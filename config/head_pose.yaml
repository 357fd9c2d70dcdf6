# The head_pose node's parameters, at their defaults.
/**:
  ros__parameters:
    model: ""        # a model folder; empty for the shipped model
    device: auto     # auto, cpu, cuda or cuda:N
    threads: 1       # for each network on the CPU
    min_score: 0.5   # heads that score less are dropped; can change while running
