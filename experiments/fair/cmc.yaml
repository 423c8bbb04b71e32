# The weighted SNN against five rivals, with no tuning, on cmc
name: fair_cmc
dataset:
  path: ../../datasets/cmc.csv
  target: method
  features:
    wife_age: numeric
    wife_education: nominal
    husband_education: nominal
    children: numeric
    wife_religion: binary
    wife_working: binary
    husband_occupation: nominal
    living_standard: nominal
    media_exposure: binary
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
