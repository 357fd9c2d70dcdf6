# The shipped colour model. Its data is what `hough-pose-train photos` writes.
modality: color
minutes: 170
seed: 0
device: auto
stages:
  search:
    network: color_search
    arguments: {widths: [16, 32, 48, 64]}
    # The least share of a face's patches that makes a candidate, and the log-odds that make up for rare decoys in training.
    settings: {least_share: 0.12, prior: -1.7}
    share: 0.3
    batch_size: 64
    learning_rate: 0.005
    weight_decay: 0.02
    int8: true
  refine:
    network: color_refine
    arguments: {widths: [16, 32, 64, 128]}
    settings: {}
    share: 0.7
    batch_size: 64
    learning_rate: 0.003
    weight_decay: 0.05
    int8: true
