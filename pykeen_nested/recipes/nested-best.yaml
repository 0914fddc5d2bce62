# A plain PyKEEN config: `pykeen experiments run nested-best.yaml`. PyKEEN ignores `overrides`.
metadata:
  title: NestE, best recipe
pipeline:
  dataset: DBHE
  model: NestE-QB
  model_kwargs:
    embedding_dim: 128
    normalize_relations: true
    normalize_nested: false
    penalty: n3
    penalty_weight: 0.2
    penalty_power: 0.3
    nested_penalty_weight: 0.003
    penalize_negatives: false
    shared_negatives: true
    num_negatives: 510
    num_fact_negatives: 256
    num_neighbour_negatives: 766
    nested_passes: 2.0
    conditional_loss_weight: 1.0
  loss: crossentropy
  optimizer: rowadagrad
  optimizer_kwargs: {lr: 0.2}
  training_loop: query
  training_loop_kwargs:
    decay: true
    evidence: {max_questions: 20000, max_link_questions: 300000}
  training_kwargs: {num_epochs: 16, batch_size: null, pin_memory: false}
  evaluator: nested
  stopper: early
  stopper_kwargs: {metric: mean.mrr, frequency: 16, patience: 3, relative_delta: 0}
  random_seed: 0
overrides:
  - when: {rows: [0, 20000]}
    pipeline:
      training_kwargs: {num_epochs: 40}
      stopper_kwargs: {frequency: 10}
  - when: {rows_per_entity: [10, .inf]}
    pipeline:
      model_kwargs: {penalty_weight: 0.04}
  - when: {rows: [150000, .inf]}
    pipeline:
      model_kwargs:
        {embedding_dim: 200, num_negatives: 1022, sampling_power: 0.5, num_neighbour_negatives: 254, nested_passes: 0.5}
      training_kwargs: {num_epochs: 14}
      training_loop_kwargs:
        evidence: {shortlist: 48, max_questions: 20000, max_link_questions: 300000}
      stopper_kwargs: {frequency: 14}
