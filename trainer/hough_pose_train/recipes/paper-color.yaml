# The facial-feature network of Riegler et al., BMVC 2014. docs/paper.md lists the choices that the paper leaves open.
modality: color
minutes: 120
seed: 0
device: auto
stages:
  patches:
    network: paper_color
    arguments: {kernels: 48, units: 2048}
    settings: {threshold: 0.99, least_votes: 10, class_shares: [0.2, 0.08, 0.42, 0.09, 0.2]}
    loss_weights: {foreground: 1.0, regression: 1.0, pose_class: 1.0}
    share: 1.0
    batch_size: 64
    optimizer: nesterov
    learning_rate: 0.01
    weight_decay: 0.0005
