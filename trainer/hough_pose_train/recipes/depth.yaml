# The shipped depth model. Override any value with --set, such as --set stages.refine.batch_size=128.
modality: depth
minutes: 165
seed: 0
device: auto
stages:
  search:
    network: depth_search
    arguments: {widths: [32, 64, 128]}
    # Square metres of voting surface: the least for a candidate, and where the search neither adds to nor takes from a score.
    settings: {least_area: 0.0015, even_area: 0.03}
    share: 0.3  # of the minutes
    batch_size: 32
    learning_rate: 0.004
    weight_decay: 0.03
    int8: true
  refine:
    network: depth_refine
    arguments: {widths: [32, 48, 96, 128]}
    settings: {}
    share: 0.7
    batch_size: 96
    learning_rate: 0.003
    weight_decay: 0.05
    int8: true
