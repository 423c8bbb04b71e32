# A numeric target, with a test file, nested folds of groups and importance.
version: 1
name: results-3
dataset:
  path: table.csv
  target: {column: age, task: regression}
  test: later.csv
  ignore: [patient]
  features:
    y: binary
    stage: {type: ordinal, levels: [low, med, high]}
    region: {type: nominal, weight: 2}
    smoker: binary
    hiv: {type: asymmetric_binary, present: positive}
    hour: {type: circular, period: 24}
    pulse: numeric
    pain: {type: linguistic, terms: {mild: [1, 2], bad: [2, 2], severe: [3, 1]}}
cv: {folds: 3, repeats: 1, group: patient, selection: nested}
metrics: [rmse, mae, r2]
importance: true
models:
  WSNN: {}
  KNN: {neighbors: [3, 9]}
