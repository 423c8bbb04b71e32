# A threshold, calibration, net benefit, subgroups and splines.
version: 1
name: decisions-4
dataset:
  path: table.csv
  target: {column: y, positive: ill}
  test: later.csv
  ignore: [patient]
  features:
    age: numeric
    stage: {type: ordinal, levels: [low, med, high]}
    region: nominal
    smoker: binary
    hiv: {type: asymmetric_binary, present: positive}
    hour: {type: circular, period: 24}
    pulse: {type: fuzzy, width: 3}
    pain: {type: linguistic, terms: {mild: [1, 2], bad: [2, 2], severe: [3, 1]}}
cv: {folds: 3, repeats: 1}
metrics: [roc_auc, sensitivity, net_benefit, calibration_slope]
threshold: {sensitivity: 80}
subgroups: [smoker]
models:
  Splines: {model: linear, splines: 3}
  KNN: {neighbors: [3, 9]}
