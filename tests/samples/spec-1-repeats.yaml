# Repeats, a grid whose points the folds choose differently, a test file and importance.
version: 1
name: results-4
dataset:
  path: table.csv
  target: {column: y, positive: ill}
  test: later.csv
  missing: ["?"]
  ignore: [patient]
imputation: closest
cv: {folds: 3, repeats: 2, group: patient}
metrics: [accuracy, roc_auc, sensitivity]
importance: true
models:
  WSNN: {}
  SOM: {size: 3, steps: 60}
  KNN: {neighbors: [3, 5, 9]}
