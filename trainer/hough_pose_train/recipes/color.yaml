# A new colour model, smaller than the shipped one. Its data is what `hough-pose-train photos` and `label` write.
modality: color
minutes: 720
seed: 0
device: auto
stages:
  search:
    network: color_search
    arguments: {widths: [16, 16, 32, 48], stem_kernel: 4, depths: [0, 1]}
    # These and the other values of hough_pose/models/tuning.py are to be chosen anew with `evaluate --validation`.
    settings: {least_share: 0.06, prior: 0.0}
    share: 0.3
    batch_size: 64
    learning_rate: 0.005
    weight_decay: 0.02
    int8: true
  refine:
    network: color_refine
    arguments: {widths: [16, 32, 80, 144], patch_width: 96, sees_covers: true}
    settings: {most_error_deg: 20}
    share: 0.45
    batch_size: 64
    learning_rate: 0.003
    weight_decay: 0.05
    int8: true
  follow:
    network: color_follow
    arguments: {widths: [16, 32, 48, 96], blocks: [0, 1, 1], stem_stride: 4, patch_width: 64, sees_covers: true}
    settings: {}
    share: 0.25
    batch_size: 64
    learning_rate: 0.003
    weight_decay: 0.03
    int8: true
