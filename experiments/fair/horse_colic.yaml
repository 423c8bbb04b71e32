# The weighted SNN against five rivals, with no tuning, on horse_colic
name: fair_horse_colic
dataset:
  path: ../../datasets/horse_colic.csv
  target: surgical_lesion
  features:
    surgery: binary
    age: binary
    rectal_temperature: numeric
    pulse: numeric
    respiratory_rate: numeric
    extremity_temperature: {type: ordinal, levels: [cold, cool, normal, warm]}
    peripheral_pulse: {type: ordinal, levels: [absent, reduced, normal, increased]}
    mucous_membranes: nominal
    capillary_refill: binary
    pain: {type: ordinal, levels: [no pain, depressed, mild, severe, cont. severe]}
    peristalsis: {type: ordinal, levels: [absent, hypomotile, normal, hypermotile]}
    abdominal_distension: {type: ordinal, levels: [none, slight, moderate, severe]}
    nasogastric_tube: {type: ordinal, levels: [none, slight, significant]}
    nasogastric_reflux: {type: ordinal, levels: [none, "< 1l", "> 1l"]}
    reflux_ph: numeric
    feces: {type: ordinal, levels: [absent, decreased, normal, increased]}
    abdomen: nominal
    packed_cell_volume: numeric
    total_protein: numeric
    abdominocentesis_appearance: {type: ordinal, levels: [clear, cloudy, serosanguinous]}
    abdominocentesis_protein: numeric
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
