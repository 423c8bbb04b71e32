# The weighted SNN against five rivals, with no tuning, on annealing
name: fair_annealing
dataset:
  path: ../../datasets/annealing.csv
  target: class
  ignore: [m, marvi, corr, jurofm, s, p]  # no values
  features:
    family: nominal
    product-type: nominal
    steel: nominal
    carbon: numeric
    hardness: numeric
    temper_rolling: nominal
    condition: nominal
    formability: {type: ordinal, levels: [1, 2, 3, 4, 5]}
    strength: numeric
    non-ageing: nominal
    surface-finish: nominal
    surface-quality: nominal
    enamelability: {type: ordinal, levels: [1, 2, 3, 4, 5]}
    bc: nominal
    bf: nominal
    bt: nominal
    bw/me: nominal
    bl: nominal
    chrom: nominal
    phos: nominal
    cbond: nominal
    exptl: nominal
    ferro: nominal
    bl/brght/vrn/cln: nominal
    lustre: nominal
    shape: nominal
    thick: numeric
    width: numeric
    len: numeric
    oil: nominal
    bore: {type: ordinal, levels: ['0000', '0500', '0600', '0760']}
    packing: nominal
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
