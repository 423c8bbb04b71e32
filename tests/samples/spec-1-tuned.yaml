# Searches, and ensembles of them.
version: 1
dataset:
  path: table.csv
  target: y
  ignore: [patient]
  features:
    age: {type: numeric, missing: [0]}
    stage: {type: ordinal, levels: [low, med, high]}
    region: nominal
    smoker: binary
    hiv: {type: asymmetric_binary, present: positive}
    hour: {type: circular, period: 24}
    pulse: {type: fuzzy, width: 3}
    pain: {type: linguistic, terms: {mild: [1, 2], bad: [2, 2], severe: [3, 1]}}
cv: {folds: 3, repeats: 1}
models:
  Linear: {search: 3, C: {range: [0.01, 10.0], log: true}}
  Stopped:
    model: lightgbm
    search: 2
    params: {n_estimators: 5, early_stopping_rounds: 2, min_child_samples: [3, {range: [4, 6]}]}
  Ensemble: {members: [Linear, Stopped]}
  Greedy: {members: [Linear, Stopped], weights: greedy}
