# A plain PyKEEN config: `pykeen experiments run temporal-default.yaml`. PyKEEN ignores `overrides`.
metadata:
  title: Dated facts, default recipe
pipeline:
  dataset: ICEWS14
  model: TNTComplEx-Lie
  # A graph with up to twice this many entities gets the full softmax.
  model_kwargs: {num_negatives: 1022, sampling_power: 0.6, penalty_weight: 0.01, time_penalty_weight: 0.01}
  loss: crossentropy
  optimizer: rowadagrad
  optimizer_kwargs: {lr: 0.3}
  training_loop: query
  training_loop_kwargs: {decay: true}
  # Without a batch size, the loop picks one from the number of facts.
  training_kwargs: {num_epochs: 38, batch_size: null, pin_memory: false}
  evaluator: temporal
  stopper: early
  stopper_kwargs: {metric: link.mrr, frequency: 19, patience: 3, relative_delta: 0}
  random_seed: 0
overrides: []
