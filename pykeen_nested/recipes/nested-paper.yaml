# A plain PyKEEN config: `pykeen experiments run nested-paper.yaml`. What is not set here is the model's default.
metadata:
  title: NestE, the paper's recipe
pipeline:
  dataset: DBHE
  model: NestE-SB
  # For the paper's 25 negatives of each row's own, leave these three out.
  model_kwargs: {shared_negatives: true, num_negatives: 127, num_fact_negatives: 127}
  loss: balancedsoftplus
  optimizer: rowadagrad
  optimizer_kwargs: {lr: 0.1}
  training_loop: query
  training_loop_kwargs: {min_steps: 100, max_batch_size: 0}
  training_kwargs: {num_epochs: 500, batch_size: null, pin_memory: false}
  evaluator: nested
  stopper: early
  stopper_kwargs: {metric: mean.mrr, frequency: 50, patience: 10, relative_delta: 0}
  random_seed: 0
overrides: []
