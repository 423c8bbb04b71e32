# Weights that number the classes, at every depth. The classes are ill and well.
version: 1
dataset: {path: ../../samples/table.csv, target: y, ignore: [patient]}
cv: {folds: 2, repeats: 1}
metrics: [brier]
models:
  Linear: {class_weight: [{0: 5}, {0: 1, 1: 2}]}
  Steps:
    steps:
      - estimator: sklearn.linear_model.LogisticRegression
        params: {class_weight: {1: 3}}
