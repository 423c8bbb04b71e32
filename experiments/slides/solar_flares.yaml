# The slides' seven Kohonen maps and four SVM kernels on solar_flares
name: slides_solar_flares
dataset:
  path: ../../datasets/solar_flares.csv
  target: flared
  features:
    zurich_class: nominal
    spot_size: nominal
    spot_distribution: nominal
    activity: binary
    evolution: {type: ordinal, levels: [1, 2, 3]}
    previous_activity: {type: ordinal, levels: [1, 2, 3]}
    historically_complex: binary
    became_complex: binary
    area: {type: ordinal, levels: [1, 2]}
    largest_spot_area: {type: ordinal, levels: [1, 2]}
cv: {folds: 8, repeats: 2, seed: 0}
metrics: [accuracy, balanced_accuracy]
models:
  1 One-hot: {model: som, encode: onehot, missing: flag}
  2 Codes: {model: som, encode: codes, missing: flag}
  3 Gaps skipped: {model: som, encode: codes}
  4 Typed: {model: som, measure: slides, nominal_update: round, linguistic: ranks}
  5 Chance: {model: som, measure: slides, nominal_update: chance, linguistic: ranks}
  6 Memory: {model: som, measure: slides, nominal_update: memory, linguistic: ranks}
  SVM Gower: {model: svm, kernel: gower, C: [1, 10]}
  SVM polynomial: {model: svm, kernel: poly, C: [1, 10]}
  SVM RBF: {model: svm, kernel: rbf, C: [1, 10]}
  SVM sigmoid: {model: svm, kernel: sigmoid, C: [1, 10]}
