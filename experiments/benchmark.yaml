# The weighted SNN against five rivals, with no tuning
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
  RF: {trees: 500, encode: ranks}
  Boosting: {estimator: sklearn.ensemble.HistGradientBoostingClassifier, encode: native}
  Logistic: {model: linear}
  SVM: {kernel: rbf}
  CatBoost:
    estimator: catboost.CatBoostClassifier
    encode: native
    # Its own one-hot splits in place of target statistics: see docs/benchmark.md.
    params: {one_hot_max_size: 255, thread_count: 1, verbose: false, allow_writing_files: false}
