# The network by which someone who returns gets their id back. Its data is what `hough-pose-train photos` writes.
modality: color
minutes: 74
seed: 0
device: auto
stages:
  appearance:
    network: appearance
    arguments: {widths: [16, 32, 64, 96], size: 64}
    settings: {same_within: 0.48, stranger_beyond: 1.0}
    share: 1
    batch_size: 128
    learning_rate: 0.004
    weight_decay: 0.05
    echoes: 4
