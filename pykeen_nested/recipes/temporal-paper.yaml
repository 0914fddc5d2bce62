# A plain PyKEEN config: `pykeen experiments run temporal-paper.yaml`. What is not set here is the model's default.
metadata:
  title: Dated facts, the paper's recipe
pipeline:
  dataset: ICEWS14
  model: TNTComplEx-Lie
  loss: crossentropy
  optimizer: rowadagrad
  optimizer_kwargs: {lr: 0.1}
  training_loop: query
  training_kwargs: {num_epochs: 200, batch_size: 1000, pin_memory: false}
  evaluator: temporal
  stopper: early
  stopper_kwargs: {metric: link.mrr, frequency: 5, patience: 10, relative_delta: 0}
  random_seed: 0
overrides:
  - when: {dataset: [ICEWS0515]}
    pipeline:
      model_kwargs: {penalty_weight: 0.001, time_penalty_weight: 1.0}
