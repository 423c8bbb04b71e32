# A test file, a positive class, nested folds of groups, class weights and importance.
version: 1
name: results-2
dataset:
  path: table.csv
  target: {column: y, positive: ill}
  test: later.csv
  missing: ["?"]
  ignore: [patient]
  features:
    age: {type: numeric, missing: [0], measure: {family: inverse, a: 2}}
    stage: {type: ordinal, levels: [low, med, high]}
    region: {type: nominal, weight: 2}
    smoker: binary
    hiv: {type: asymmetric_binary, present: positive}
    hour: {type: circular, period: 24}
    pulse: {type: fuzzy, width: 3}
    pain: {type: linguistic, terms: {mild: [1, 2], bad: [2, 2], severe: [3, 1]}}
imputation: [none, closest]
cv: {folds: 3, repeats: 1, group: patient, selection: nested}
metrics: [roc_auc, accuracy, sensitivity, brier]
importance: true
models:
  WSNN: {class_weight: {ill: 3}}
  SOM: {size: 3, steps: 60}
  KNN: {neighbors: [3, 9]}
