# A plain PyKEEN config: `pykeen experiments run temporal-best.yaml`. PyKEEN ignores `overrides`.
metadata:
  title: Dated facts, best recipe
pipeline:
  dataset: ICEWS14
  model: TeAST
  model_kwargs:
    embedding_dim: 1024
    num_negatives: 510
    sampling_power: 0.6
    penalty_weight: 0.01
    penalty_power: 0.35
    time_penalty_weight: 0.04
  loss: crossentropy
  optimizer: rowadagrad
  optimizer_kwargs: {lr: 0.3}
  training_loop: query
  training_loop_kwargs:
    decay: true
    evidence: {shortlist: 48, pools: 16, max_link_questions: 700000}
  training_kwargs: {num_epochs: 20, batch_size: null, pin_memory: false}
  evaluator: temporal
  stopper: early
  stopper_kwargs: {metric: link.mrr, frequency: 20, patience: 3, relative_delta: 0}
  random_seed: 0
overrides:
  - when: {rows_per_entity: [20, .inf]}
    pipeline:
      model_kwargs: {penalty_weight: 0.004}
  - when: {rows: [150000, .inf]}
    pipeline:
      model_kwargs: {embedding_dim: 512}
      training_kwargs: {num_epochs: 10}
