# The network that labels photos for the `color` recipe: see `hough-pose-train label`. It wants a GPU.
modality: color
minutes: 3
seed: 0
device: auto
stages:
  teacher:
    network: color_teacher
    arguments: {backbone: facebook/dinov2-small}
    settings: {}
    share: 1
    batch_size: 256
    learning_rate: 0.0015
    weight_decay: 0.05
    optimizer: adamw
