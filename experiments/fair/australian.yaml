# The weighted SNN against five rivals, with no tuning, on australian
name: fair_australian
dataset:
  path: ../../datasets/australian.csv
  target: decision
  features:
    A1: binary
    A2: numeric
    A3: numeric
    A4: nominal
    A5: nominal
    A6: nominal
    A7: numeric
    A8: binary
    A9: binary
    A10: numeric
    A11: binary
    A12: nominal
    A13: numeric
    A14: numeric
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
    # Its own one-hot splits in place of target statistics: see docs/contest.md.
    params: {one_hot_max_size: 255, thread_count: 1, verbose: false, allow_writing_files: false}
