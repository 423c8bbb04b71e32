# The weighted SNN against five rivals, with no tuning, on servo
name: fair_servo
dataset:
  path: ../../datasets/servo.csv
  target: {column: rise_time, bins: 2}
  features:
    motor: nominal
    screw: nominal
    pgain: {type: ordinal, levels: [3, 4, 5, 6]}
    vgain: {type: ordinal, levels: [1, 2, 3, 4, 5]}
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
