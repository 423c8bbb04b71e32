# The weighted SNN against tuned and default rivals
datasets:
  - ../datasets/annealing.yaml
  - ../datasets/australian.yaml
  - ../datasets/car.yaml
  - ../datasets/cmc.yaml
  - {extends: ../datasets/gene_sequences.yaml, cv: {group_duplicates: true}}
  - ../datasets/heart_disease.yaml
  - {extends: ../datasets/horse_colic.yaml, cv: {group_duplicates: true}}
  - ../datasets/house_votes.yaml
  - ../datasets/pima.yaml
  - ../datasets/servo.yaml
  - ../datasets/solar_flares.yaml
cv: {folds: 8, repeats: 2, seed: 0}
metrics: [accuracy, balanced_accuracy, roc_auc, log_loss]
models:
  WSNN: {}
  Ensemble: {members: [WSNN, Tuned LightGBM]}
  Tuned LightGBM: {model: lightgbm, search: 20}
  # Its own one-hot splits in place of target statistics: see docs/evidence/benchmark.md.
  CatBoost: {params: {one_hot_max_size: 255}}
  Boosting: {}
  RF: {trees: 500, encode: ranks}
  Logistic: {model: linear}
  SVM: {kernel: rbf}
