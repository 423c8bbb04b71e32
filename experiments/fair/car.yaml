# The weighted SNN against five rivals, with no tuning, on car
name: fair_car
dataset:
  path: ../../datasets/car.csv
  target: acceptability
  features:
    buying: {type: ordinal, levels: [low, med, high, vhigh]}
    maint: {type: ordinal, levels: [low, med, high, vhigh]}
    doors: {type: ordinal, levels: [2, 3, 4, 5more]}
    persons: {type: ordinal, levels: [2, 4, more]}
    lug_boot: {type: ordinal, levels: [small, med, big]}
    safety: {type: ordinal, levels: [low, med, high]}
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
