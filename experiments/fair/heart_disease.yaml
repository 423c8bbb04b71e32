# The weighted SNN against five rivals, with no tuning, on heart_disease
name: fair_heart_disease
dataset:
  path: ../../datasets/heart_disease.csv
  target: narrowing
  features:
    age: numeric
    sex: binary
    chest_pain: nominal
    rest_bp: numeric
    cholesterol: numeric
    high_blood_sugar: binary
    rest_ecg: nominal
    max_heart_rate: numeric
    exercise_angina: binary
    st_depression: numeric
    st_slope: nominal
    vessels: {type: ordinal, levels: [0, 1, 2, 3]}
    thal: nominal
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
