# The weighted SNN against five rivals, with no tuning, on pima
name: fair_pima
dataset:
  path: ../../datasets/pima.csv
  target: diabetes
  features:
    pregnancies: numeric
    glucose: {type: numeric, missing: [0]}
    blood_pressure: {type: numeric, missing: [0]}
    skin_thickness: {type: numeric, missing: [0]}
    insulin: {type: numeric, missing: [0]}
    bmi: {type: numeric, missing: [0]}
    pedigree: numeric
    age: numeric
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
