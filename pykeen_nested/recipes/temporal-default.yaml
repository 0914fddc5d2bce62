# A plain PyKEEN config: `pykeen experiments run temporal-default.yaml`. PyKEEN ignores `overrides`.
metadata:
  title: Dated facts, default recipe
pipeline:
  dataset: ICEWS14
  model: TNTComplEx-Lie
  model_kwargs:
    # A graph with up to twice this many entities gets the full softmax.
    num_negatives: 510
    sampling_power: 0.6
    penalty_weight: 0.01
    penalty_power: 0.35
    time_penalty_weight: 0.04
  loss: crossentropy
  optimizer: rowadagrad
  optimizer_kwargs: {lr: 0.3}
  training_loop: query
  training_loop_kwargs: {decay: true}
  # Without a batch size, the loop picks one from the number of facts.
  training_kwargs: {num_epochs: 52, batch_size: null, pin_memory: false}
  evaluator: temporal
  stopper: early
  stopper_kwargs: {metric: link.mrr, frequency: 26, patience: 3, relative_delta: 0}
  random_seed: 0
overrides:
  - when: {model: [TComplEx, TComplEx-Lie, TeLM, TeAST, TeAST-Lie]}
    pipeline:
      model_kwargs: {penalty_weight: 0.02}
  - when: {model: [TeLM, TeLM-Lie]}
    pipeline:
      model_kwargs: {time_penalty_weight: 0.15}
  - when: {model: [TeAST], rows_per_entity: [0, 20]}
    pipeline:
      model_kwargs: {time_penalty_weight: 0.15}
  - when: {rows_per_entity: [20, .inf]}
    pipeline:
      model_kwargs: {penalty_weight: 0.004}
  - when: {rows: [150000, .inf]}
    pipeline:
      model_kwargs: {num_negatives: 1022}
      training_kwargs: {num_epochs: 30}
      stopper_kwargs: {frequency: 15}
