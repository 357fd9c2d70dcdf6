# The shipped depth model. Override any value with --set, such as --set stages.refine.batch_size=128.
modality: depth
minutes: 200
seed: 0
device: auto
stages:
  search:
    network: depth_search
    arguments: {widths: [32, 64, 128]}
    settings: {least_area: 0.0015, even_area: 0.015}
    share: 0.35  # of the minutes
    batch_size: 32
    learning_rate: 0.004
    weight_decay: 0.03
  refine:
    network: depth_refine
    arguments: {widths: [32, 48, 96, 128]}
    settings: {}
    share: 0.65
    batch_size: 96
    learning_rate: 0.003
    weight_decay: 0.05
