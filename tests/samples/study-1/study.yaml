# Each way to list a dataset. Its results are in study/.
version: 1
datasets:
  - dataset.yaml
  - {name: fewer, extends: dataset.yaml, path: fewer.csv, ignore: [hour], cv: {folds: 2}, reported: {none: {KNN: 80}}}
cv: {folds: 3, repeats: 1}
models: {KNN: {}, Linear: {}}
