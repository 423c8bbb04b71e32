# The weighted SNN against five rivals, with no tuning, on solar_flares
name: fair_solar_flares
dataset:
  path: ../../datasets/solar_flares.csv
  target: flared
  features:
    zurich_class: nominal
    spot_size: nominal
    spot_distribution: nominal
    activity: binary
    evolution: {type: ordinal, levels: [1, 2, 3]}
    previous_activity: {type: ordinal, levels: [1, 2, 3]}
    historically_complex: binary
    became_complex: binary
    area: {type: ordinal, levels: [1, 2]}
    largest_spot_area: {type: ordinal, levels: [1, 2]}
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
