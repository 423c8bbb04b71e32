# The class Mine belongs to the script that runs this file.
version: 1
dataset: {path: ../../samples/table.csv, target: y, ignore: [patient]}
cv: {folds: 2, repeats: 1}
metrics: [brier]
models:
  Mine: {estimator: __main__.Mine, params: {C: 2}}
  Steps: {steps: [__main__.Mine]}
