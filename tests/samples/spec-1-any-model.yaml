# Boosters, a pipeline, a nested estimator and a label with its own columns.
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
  Boosting: {params: {max_iter: 3, min_samples_leaf: 5}}
  LightGBM: {params: {n_estimators: 3, min_child_samples: 5}}
  CatBoost: {params: {iterations: 3, depth: 2}, class_weight: balanced}
  XGBoost: {params: {n_estimators: 3}}
  Few: {model: linear, columns: [age, smoker]}
  Steps:
    steps:
      - {estimator: sklearn.feature_selection.SelectKBest, params: {k: [2, 4]}}
      - {estimator: sklearn.linear_model.LogisticRegression}
  Bagged:
    estimator: sklearn.ensemble.BaggingClassifier
    params:
      n_estimators: 2
      estimator: {estimator: sklearn.tree.DecisionTreeClassifier, params: {max_depth: [1, 2]}}
