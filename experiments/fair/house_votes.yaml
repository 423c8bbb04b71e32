# The weighted SNN against five rivals, with no tuning, on house_votes
name: fair_house_votes
dataset:
  path: ../../datasets/house_votes.csv
  target: party
  features:
    handicapped-infants: binary
    water-project-cost-sharing: binary
    adoption-of-the-budget-resolution: binary
    physician-fee-freeze: binary
    el-salvador-aid: binary
    religious-groups-in-schools: binary
    anti-satellite-test-ban: binary
    aid-to-nicaraguan-contras: binary
    mx-missile: binary
    immigration: binary
    synfuels-corporation-cutback: binary
    education-spending: binary
    superfund-right-to-sue: binary
    crime: binary
    duty-free-exports: binary
    export-administration-act-south-africa: binary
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
