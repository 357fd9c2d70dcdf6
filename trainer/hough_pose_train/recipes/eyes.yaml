# The eye network. Its data is what `hough-pose-train eyes` writes, beside what `photos` wrote for things to cover eyes.
modality: color
minutes: 120
seed: 0
device: auto
stages:
  eyes:
    network: eyes
    arguments: {widths: [16, 32, 48, 24]}
    settings: {error_scale: 1.25}  # makes the confidence right on the validation photos with rendered eyes
    share: 1
    batch_size: 128
    learning_rate: 0.003
    weight_decay: 0.03
    echoes: 2
