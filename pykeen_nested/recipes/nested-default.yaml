# A plain PyKEEN config: `pykeen experiments run nested-default.yaml`. PyKEEN ignores `overrides`.
metadata:
  title: NestE, default recipe
pipeline:
  dataset: DBHE
  model: NestE-SB
  model_kwargs:
    embedding_dim: 64
    normalize_relations: true
    normalize_nested: false
    penalty: n3
    penalty_weight: 0.1
    nested_penalty_weight: 0.003
    penalize_negatives: false
    shared_negatives: true
    num_negatives: 511
    num_fact_negatives: 256
    num_neighbour_negatives: 255
    nested_passes: 2.0
    conditional_loss_weight: 1.0
  loss: crossentropy
  optimizer: rowadagrad
  optimizer_kwargs: {lr: 0.1}
  training_loop: query
  # Without a batch size, the loop picks one from the number of triples.
  training_kwargs: {num_epochs: 40, batch_size: null, pin_memory: false}
  evaluator: nested
  stopper: early
  stopper_kwargs: {metric: mean.mrr, frequency: 5, patience: 3, relative_delta: 0}
  random_seed: 0
overrides: []
